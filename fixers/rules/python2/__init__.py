"""Python 2 code that Python 3 refuses, or runs with another meaning."""
