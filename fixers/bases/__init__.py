"""Base classes of rules, most of them for rules that are a table."""
