"""Finding and decoding source files and notebooks."""
