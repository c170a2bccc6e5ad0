"""Runs inside the user's interpreter, from Python 2.7 on, under another top-level name: import relatively."""
