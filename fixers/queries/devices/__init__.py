"""Where tensors live, and how the code chooses."""
