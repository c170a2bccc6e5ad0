"""Which values are part of an autograd graph, and what writes to them."""
