"""All the rules that are on by default. This is what fissix finds when it is given the package."""

from migrate.fixes.adapter import fixer

FixDefault = fixer("default")
