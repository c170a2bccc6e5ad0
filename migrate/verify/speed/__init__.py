"""Time an original and its port, and say where the time moved."""
