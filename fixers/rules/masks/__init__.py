"""Masks were uint8, and are bool."""
