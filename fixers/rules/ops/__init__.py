"""Tensor operations whose arguments, defaults or results changed."""
