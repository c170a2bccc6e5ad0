"""What NumPy has removed or changed, up to NumPy 2."""
