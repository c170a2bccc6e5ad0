"""The comments that stand in a notebook's text for what is not Python."""

CELL_BREAK = "# torch-migrate: next cell"
"""No block may be wrapped across one."""

HIDDEN = "# torch-migrate: not Python: "
"""The rest of the line is a magic, or part of a cell that was not read. It may still use an import."""
