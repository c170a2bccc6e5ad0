"""What a run adds to the record."""

from collections.abc import Collection, Iterator, Mapping
from datetime import date

from fixers.dating.ranges import Dating
from fixers.engine.catalogue import catalogue
from fixers.queries.saved_files.layer_names import layer_names
from fixers.requirements.reading import readable_pins
from migrate.project.record.fingerprints import Marks, fingerprint
from migrate.project.record.history import History, waiting
from migrate.project.record.storage import Entry, OpenTodo, Pass, RaisedPin
from migrate.project.settings import Settings
from migrate.run.port import Port


def pass_of(
    port: Port,
    history: History,
    datings: Mapping[str, Dating],
    settings: Settings,
    rules: Collection[str],
    last_commit: date | None,
) -> Pass:
    workspace = port.workspace
    stated = frozenset(
        about for about, given in (("torch", settings.from_torch), ("python", settings.from_python)) if given
    )
    todos: dict[str, list[OpenTodo]] = {path: [] for path in sorted(workspace.editable)}
    asked_again = {name for name, rule in catalogue().items() if rule.in_every_run}
    for item in (item for item in port.items if item.rule not in asked_again):
        if item.status == "todo" and item.path in todos and (item.group is not None or item in port.still_open):
            todos[item.path].append(OpenTodo(item.path, item.code, item.rule, item.message))
    by_rules_alone = not (settings.verify.run or settings.unsafe or settings.rule_files)
    entries = []
    for path, its_todos in todos.items():
        text, dating, earlier = port.text(path), datings[path], history.ports.get(path)
        entry = Entry(
            path, dating.era, dating.newest, settings.to, frozenset(rules), fingerprint(text), None, stated, its_todos
        )
        if earlier and path in port.ports:
            entry.written_for, entry.at_most, entry.stated = earlier.written_for, earlier.at_most, earlier.stated
            entry.to, entry.rules, entry.original = (
                max(earlier.to, entry.to),
                earlier.rules | entry.rules,
                earlier.original,
            )
            entry.repeatable = earlier.repeatable and earlier.port == entry.port
        else:
            entry.original = Marks.of(port.plan.project.text(path), text)
            entry.stated = stated | earlier.stated if earlier else stated
            entry.repeatable = by_rules_alone and (not earlier or earlier.repeatable)
        entries.append(entry)
    migrated = workspace.editable | history.ports.keys()
    left = waiting(workspace.passed_over - migrated - history.later, migrated)
    number = max((each.number for each in history.passes), default=0) + 1
    return Pass(
        number, entries, workspace.known_folder, left, [*_raised(port)], last_commit, layers=_renamed_layers(port)
    )


def _renamed_layers(port: Port) -> list[str]:
    project = port.plan.project
    paths = {each.path for each in port.plan.findings if each.rule == "dotted-module-name" and each.status == "fixed"}
    return sorted(
        {name for path in paths for name in layer_names(project.module(project.numbers[path])) if "." in name}
    )


def closes_todos(new: Pass, history: History, port: Port) -> bool:
    """Whether it settles a to-do with no edit, as `--from` can. That is worth recording though no source changes."""
    redone = (entry for entry in new.entries if entry.path in history.ports and entry.path not in port.ports)
    return any(len(entry.todos) < len(history.ports[entry.path].todos) for entry in redone)


def _raised(port: Port) -> Iterator[RaisedPin]:
    for path, change in port.others.changes.items():
        before, after = (readable_pins(path, text) for text in (change.before_text, change.after_text))
        for package in dict.fromkeys(pin.package for pin in before):
            for old, new in zip(*([pin.spec for pin in pins if pin.package == package] for pins in (before, after))):
                if old != new:
                    yield RaisedPin(path, package, old, new)
