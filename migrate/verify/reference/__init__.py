"""How far the original's run can stand for the old release: what was aligned, assumed or not emulated."""
