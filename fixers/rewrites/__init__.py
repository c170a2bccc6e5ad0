"""Edits that are too large for one rule's file, or that several rules make."""
