"""A folder per family, a file per rule. `fixers.rule.catalogue` finds them."""
