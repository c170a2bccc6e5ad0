"""Reading and converting saved files, from their pickle opcodes alone. Nothing here runs a file or needs torch."""
