"""Every built-in rule, and the choice among rules that `--select` and `--ignore` make."""

import importlib
import pkgutil
from collections.abc import Collection, Iterable
from functools import cache

from fixers import rules as families
from fixers.rule import Rule


@cache
def catalogue() -> dict[str, Rule]:
    """Every rule, by name, found by scanning the folders."""
    found: list[Rule] = []
    for each in pkgutil.walk_packages(families.__path__, f"{families.__name__}."):
        module = importlib.import_module(each.name)
        for value in vars(module).values():
            if (
                isinstance(value, type)
                and issubclass(value, Rule)
                and value.__module__ == module.__name__
                and "name" in vars(value)
            ):
                found.append(value())
    return {rule.name: rule for rule in sorted(found, key=lambda rule: (rule.family, rule.name))}


def choose(rules: Iterable[Rule], select: Collection[str] = (), ignore: Collection[str] = ()) -> list[Rule]:
    """A selector is a rule, a family, `default` or `all`. A rule's own name outranks its family's.

    Raises KeyError with a selector that means nothing.
    """
    rules = list(rules)
    known = {"all", "default", *(rule.name for rule in rules), *(rule.family for rule in rules)}
    for selector in (*select, *ignore):
        if selector.lower() not in known:
            raise KeyError(selector)
    wanted, unwanted = {each.lower() for each in select or ["default"]}, {each.lower() for each in ignore}

    def chosen(rule: Rule) -> bool:
        for selector in (rule.name, rule.family, "" if rule.explicit else "default", "all"):
            if selector in wanted | unwanted:
                return selector not in unwanted
        return False

    return [rule for rule in rules if chosen(rule)]
