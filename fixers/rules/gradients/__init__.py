"""Custom autograd Functions, backward passes, and writes that autograd now refuses."""
