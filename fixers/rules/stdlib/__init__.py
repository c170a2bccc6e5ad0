"""What the standard library has removed or tightened since Python 3.6."""
