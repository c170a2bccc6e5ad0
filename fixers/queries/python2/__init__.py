"""What Python 2 code does with text, bytes and sequences."""
