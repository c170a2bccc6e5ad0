"""Builds and runs single modules of a project, without the training around them."""
