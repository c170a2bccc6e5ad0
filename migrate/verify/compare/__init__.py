"""Compare the traces of two runs."""
