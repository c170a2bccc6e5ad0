"""Errors about a name or an argument that the recorded interfaces show an older release to have had."""

import re
from collections.abc import Callable, Iterator

from fixers.releases.builds import LATER_PYTHON
from fixers.releases.interfaces import Interfaces, Timeline
from migrate.explain.cause import Cause

_CALLED = r"(?:(\w+)\.)?(\w+)\(\)"


def _removed(name: str, entry: Timeline | None, sure: bool = True) -> Iterator[Cause]:
    if entry and entry.gone:
        like = entry.row.get("like")
        cure = f"See whether `{like}` does the same." if like else "The release notes say what to use."
        cure = f"Use `{entry.moved.removeprefix('builtins.')}`." if entry.moved else cure
        when = "The project has no module of its own by that name."
        yield Cause(f"`{name}` was removed.", _release(entry, entry.removal), cure, ("removed-name",), when, sure)


def _release(entry: Timeline, index: int) -> str:
    return entry.when(index).removeprefix("in ")


def _module(known: Interfaces, name: str) -> Iterator[Cause]:
    return _removed(name, known.module(name), sure="." in name)


def _in_module(known: Interfaces, module: str, name: str) -> Iterator[Cause]:
    return _removed(f"{module}.{name}", known.entry(f"{module}.{name}"))


def _in_class(known: Interfaces, kind: str, name: str) -> Iterator[Cause]:
    for owner, entry in known.named(name):
        if owner.endswith(f":{kind}"):
            yield from _removed(f"{kind}.{name}", entry)


def _called(known: Interfaces, kind: str | None, name: str) -> Iterator[tuple[str, Timeline]]:
    """Python names a constructor `Class.__init__`, and the recordings give its parameters to the class."""
    kind, name = (None, kind) if kind and name == "__init__" else (kind, name)
    for owner, entry in known.named(name):
        if entry.present and entry.signatures and owner.partition(":")[2] == (kind or ""):
            yield f"{kind}.{name}" if kind else name, entry


def _keyword(known: Interfaces, kind: str | None, name: str, keyword: str) -> Iterator[Cause]:
    for shown, entry in _called(known, kind, name):
        had = [index for index, signature in entry.signatures.items() if keyword in signature.keywords]
        if had and (later := [index for index in entry.signatures if index > had[-1]]):
            why, cure = f"`{shown}` lost its parameter `{keyword}`.", "Drop it, or pass what took its place."
            yield Cause(why, _release(entry, later[0]), cure, ("changed-arguments",))


def _positional(known: Interfaces, kind: str | None, name: str, most: str, given: str) -> Iterator[Cause]:
    for shown, entry in _called(known, kind, name):
        counts = {index: len(signature.positional) + bool(kind) for index, signature in entry.signatures.items()}
        took = [index for index, count in counts.items() if count >= int(given)]
        if took and counts[max(counts)] == int(most):
            why, cure = f"`{shown}` takes fewer arguments by position than it did.", "Pass the later ones by keyword."
            yield Cause(
                why, _release(entry, min(index for index in counts if index > took[-1])), cure, ("changed-arguments",)
            )


_MESSAGES: dict[str, Callable[..., Iterator[Cause]]] = {
    r"No module named '([\w.]+)'": _module,
    r"module '([\w.]+)' has no attribute '(\w+)'": _in_module,
    r"cannot import name '(\w+)' from '([\w.]+)'": lambda known, name, module: _in_module(known, module, name),
    r"'(?:[\w.]+\.)?(\w+)' (?:object )?has no attribute '(\w+)'": _in_class,
    _CALLED + r" got an unexpected keyword argument '(\w+)'": _keyword,
    _CALLED + r" takes (?:from \d+ to )?(\d+) positional arguments? but (\d+)": _positional,
}


def removals(text: str, explained: Callable[[str], bool]) -> Iterator[Cause]:
    """One cause for each message that is not `explained` already. If several packages fit it, it is only a guess."""
    known, text = Interfaces(installed={"python": LATER_PYTHON}), re.sub("[‘’]", "'", " ".join(text.split()))
    for pattern, look_up in _MESSAGES.items():
        for match in {match[0]: match for match in re.finditer(rf"(?<![\w.]){pattern}", text)}.values():
            causes = [] if explained(match[0]) else list(dict.fromkeys(look_up(known, *match.groups())))
            if causes[1:]:
                causes = [cause._replace(sure=False, when="The name is this package's.") for cause in causes]
            yield from causes
