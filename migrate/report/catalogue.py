"""The rules' own descriptions, as a list, as one explanation and as the reference in docs/."""

from collections.abc import Sequence
from inspect import cleandoc
from itertools import groupby
from textwrap import indent

from fixers.rule import Rule


def as_data(rule: Rule) -> dict[str, object]:
    return {
        "name": rule.name,
        "family": rule.family,
        "changed_in": rule.changed_in,
        "summary": rule.summary,
        "why": rule.why,
        "before": cleandoc(rule.before),
        "after": cleandoc(rule.after),
        "default": not rule.explicit,
    }


def _families(rules: Sequence[Rule]) -> list[tuple[str, list[Rule]]]:
    return [(family, list(members)) for family, members in groupby(rules, lambda rule: rule.family)]


def _heading(rule: Rule) -> str:
    return f"Changed in {rule.changed_in}." * bool(rule.changed_in) + " Off unless selected." * rule.explicit


def listing(rules: Sequence[Rule]) -> str:
    width = max(len(rule.name) for rule in rules)
    return "\n".join(
        family + "\n" + "".join(f"  {rule.name:{width}}  {rule.summary}\n" for rule in members)
        for family, members in _families(rules)
    )


def explanation(rule: Rule) -> str:
    before, after = (indent(cleandoc(code), "    ") for code in (rule.before, rule.after))
    example = f"Reported, not rewritten:\n{before}" if before == after else f"Before:\n{before}\n\nAfter:\n{after}"
    parts = (
        f"{rule.name} ({rule.family})",
        f"{rule.summary} {_heading(rule)}".strip(),
        rule.why,
        rule.before and example,
    )
    return "\n\n".join(filter(None, parts)) + "\n"


def reference(rules: Sequence[Rule]) -> str:
    parts = ["# Rules", "Made from the rules themselves by `torch-migrate rules --format markdown > docs/rules.md`."]
    table = (
        f"| {family} | {', '.join(f'[{r.name}](#{r.name})' for r in members)} |" for family, members in _families(rules)
    )
    parts.append("\n".join(["| Family | Rules |", "|---|---|", *table]))
    for family, members in _families(rules):
        parts.append(f"## Family `{family}`")
        for rule in members:
            before, after = cleandoc(rule.before), cleandoc(rule.after)
            example = f"# reported\n{before}" if before == after else f"# before\n{before}\n\n# after\n{after}"
            parts += [f"### {rule.name}", f"{rule.summary} {_heading(rule)}", rule.why, f"```python\n{example}\n```"]
    return "\n\n".join(parts) + "\n"
