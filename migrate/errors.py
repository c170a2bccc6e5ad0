"""The error that ends a command with a message instead of a traceback."""


class UsageError(Exception):
    """Something the user can put right. The message names the file or option, and the cause."""
