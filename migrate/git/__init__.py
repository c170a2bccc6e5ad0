"""Branches and pull requests. Nothing here touches a checkout, its index, HEAD or stash."""
