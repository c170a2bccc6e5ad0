"""The comment that separates a notebook's cells in its text. No block may be wrapped across one."""

CELL_BREAK = "# torch-migrate: next cell"
