"""Names of torch that were moved, renamed or removed."""
