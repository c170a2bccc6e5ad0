"""The base of the rules for Python 2."""

from fixers.rule import Rule


class Python2Rule(Rule):
    example_era = ((1, 0), (2, 7))
