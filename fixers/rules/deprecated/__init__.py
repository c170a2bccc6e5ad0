"""Parts of torch that now warn, or that work in another way by default."""
