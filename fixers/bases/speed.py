"""The base of the rules for speed."""

from fixers.rule import Rule


class SpeedRule(Rule):
    explicit = True
    example_era = ((1, 13), (3, 9))
    run_order = 8  # an edit that keeps the results outranks one that saves time
