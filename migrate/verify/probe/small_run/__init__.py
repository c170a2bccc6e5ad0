"""`small-run`: run a script as `python` would, but briefly, offline, and with stand-ins for what it lacks."""
