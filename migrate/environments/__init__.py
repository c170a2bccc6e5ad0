"""The interpreters that run the original and the port, found or built."""
