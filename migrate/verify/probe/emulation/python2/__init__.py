"""Python 2 at run time. Its text and byte strings are both `str` here."""
