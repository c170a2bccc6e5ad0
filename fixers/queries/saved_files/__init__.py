"""What the project saves, where, and how it reads that back."""
