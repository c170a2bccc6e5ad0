"""The port from torchtext to a module that is written into the project."""
