"""`apply --interactive`: show each edit, and ask."""

from collections.abc import Iterator

import click
from rich.text import Text

from migrate.report.console import diff, open_console, styled, write
from migrate.run.pins import RULE as PIN_RULE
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
            settled = {finding.rule: yes for finding in findings} | {PIN_RULE: yes} | settled
    port = port if chosen == groups else port.only(chosen)
    return port if _raises_pins(port, settled) else port.without_pins()


def _raises_pins(port: Port, settled: dict[str, bool]) -> bool:
    """The pins outside Python files are one question."""
    items = [item for item in port.pins.items if item.status == "fixed"]
    if not items or PIN_RULE in settled:
        return not items or settled[PIN_RULE]
    write(open_console(stderr=True), [Text(), *(styled(f"{item.path}:{item.line} {item.code}") for item in items)])
    return _ask(f"Raise these pins [{','.join(_ANSWERS)},?]") in "yra"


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
