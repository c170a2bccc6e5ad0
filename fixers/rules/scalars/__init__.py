"""What used to be a Python number or had shape (1,), and is a 0-dim tensor today."""
