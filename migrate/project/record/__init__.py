"""The record of earlier runs, and what it tells of each file."""
