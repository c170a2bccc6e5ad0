"""Layers, losses and their arguments."""
