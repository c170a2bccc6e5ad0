"""`apply --interactive`: show each edit, and ask."""

from collections.abc import Iterator

import click
from rich.text import Text

from fixers.bases.file_rule import FileRule
from fixers.engine.catalogue import catalogue
from migrate.report.console import diff, open_console, styled, write
from migrate.run.port import Port

_ANSWERS = {
    "y": "make this edit",
    "n": "leave it, as a to-do",
    "r": "make it and all later edits of this rule",
    "s": "leave it and all later edits of this rule",
    "a": "make it and all later edits",
    "q": "leave it and all later edits; those chosen so far are made",
}


def choose(port: Port) -> Port:
    """Edits that stand or fall together are one question. Nothing is written before the last answer."""
    findings, groups = port.plan.findings, port.plan.fixed
    settled: dict[str, bool] = {}
    chosen = []
    for number, group in enumerate(groups, 1):
        rule = findings[group].rule
        if rule in settled:
            chosen += [group] * settled[rule]
            continue
        write(open_console(stderr=True), _shown(port, group))
        answer = _ask(f"({number}/{len(groups)}) Make this edit [{','.join(_ANSWERS)},?]")
        yes = answer in "yra"
        chosen += [group] * yes
        if answer in "rs":
            settled[rule] = yes
        elif answer in "aq":
            settled = dict.fromkeys([*catalogue(), *(finding.rule for finding in findings)], yes) | settled
    port = port if chosen == groups else port.only(chosen)
    declined = list(_declined(port, settled))
    return port.declining(declined) if declined else port


def _declined(port: Port, settled: dict[str, bool]) -> Iterator[str]:
    """All edits of a rule for whole files are one question."""
    for name, rule in catalogue().items():
        items = [item for item in port.others.items if item.status == "fixed" and item.rule == name]
        if not items or (isinstance(rule, FileRule) and rule.follows_edits):
            continue
        if name not in settled:
            lines = (styled(f"{item.path}:{item.line} [{name}] {item.message}") for item in items)
            write(open_console(stderr=True), [Text(), *lines])
            answer = _ask(f"Make these edits [{','.join(_ANSWERS)},?]")
            settled = dict.fromkeys(catalogue() if answer in "aq" else [name], answer in "yra") | settled
        if not settled[name]:
            yield name


def _ask(question: str) -> str:
    while (answer := click.prompt(question, prompt_suffix="? ", err=True).strip().lower()) not in _ANSWERS:
        click.echo("\n".join(f"{key} - {meaning}" for key, meaning in _ANSWERS.items()), err=True)
    return answer


def _shown(port: Port, group: int) -> Iterator[Text]:
    finding = port.plan.findings[group]
    yield Text()
    yield styled((f"{finding.path}:{finding.line} [{finding.rule}] {finding.message}", "bold"))
    for path, made in port.plan.render([group]).items():
        yield from diff(path, port.plan.original(path), made.text, context=2)
