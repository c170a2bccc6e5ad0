"""What kind of numbers a value holds, and what its uses need them to be."""
