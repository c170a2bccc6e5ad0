"""Edits as data: building them, choosing among them and rendering any subset."""
