"""Give both sides the same random draws, set order and clock."""
