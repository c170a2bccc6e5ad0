"""Settle each file's era, and which rules it has had, from the record, the options and the evidence."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from fixers.dating.ranges import Dating, Surroundings, date_files, overruled
from fixers.engine.catalogue import catalogue
from fixers.linking.summary import Project
from fixers.releases.changes import first_torch
from fixers.releases.clues import Clue, Strength
from fixers.releases.era import CURRENT_PYTHON, PYTHON_2, PYTHON_3, Era, show_version
from migrate.project.evidence import Evidence
from migrate.project.record.history import History
from migrate.project.record.storage import NAME, Entry
from migrate.project.settings import Settings

_EARLIER = "the record of an earlier run"


class Eras(NamedTuple):
    datings: dict[str, Dating]
    done: dict[str, Collection[str]]
    notices: list[str]


def is_whole(entry: Entry, settings: Settings) -> bool:
    """Whether the file has had all the usual rules."""
    return {name for name, rule in catalogue().items() if not rule.explicit} - set(settings.ignore) <= entry.rules


def settle_eras(
    project: Project,
    editable: Collection[str],
    settings: Settings,
    history: History,
    evidence: Evidence,
    recovered: Collection[str] = (),
) -> Eras:
    """The project has the originals of the `recovered` ports. The code of the other ports is no evidence."""
    ports = {path: entry for path, entry in history.ports.items() if path not in recovered}
    added = Surroundings((Clue("torch", settings.to, None, "added to a migrated project"),))
    stated = {path: [*_stand_ins(history.ports[path])] for path in recovered if history.ports[path].stated}
    datings = date_files(
        project,
        settings.from_torch,
        settings.from_python,
        lambda path: added if path in history.later else evidence.around(path),
        stated | {path: [*_stand_ins(entry)] for path, entry in ports.items()},
    )
    for path, entry in history.put_back.items():  # a pin that the run raised may have stayed, unrecorded
        if (
            entry.at_most is None
            and entry.written_for.torch < entry.to == datings[path].era.torch
            and not settings.from_torch
        ):
            datings[path] = _as_recorded(entry, datings[path])
    datings |= {path: _as_stated(history.ports[path], datings[path]) for path in stated}
    eras = Eras(datings, {}, [])
    for path, entry in ports.items():
        if is_whole(entry, settings):
            # Code added since is today's code, in which rules that hold for any era may still find work.
            why = (Clue("torch", entry.to, entry.to, _EARLIER, NAME),)
            datings[path] = Dating(Era(entry.to, CURRENT_PYTHON), entry.to, evidence=why)
            eras.done[path] = entry.rules if path not in history.edited and entry.to >= settings.to else ()
        else:
            # `Variable` and `.data` show what a value was in 0.3. Once they are gone, that is a guess.
            dating = _as_recorded(entry, datings[path])
            blurred = bool(entry.rules & {"variable", "data-attribute"})
            datings[path] = (
                dating._replace(newest=max(dating.newest, first_torch("variables-merged"))) if blurred else dating
            )
            eras.done[path] = entry.rules
    if known := [entry for path, entry in ports.items() if path in editable]:
        outranks = ", which outranks --from" if settings.from_torch else ""
        verb = "was" if len(known) == 1 else "were"
        eras.notices.append(f"{len(known)} of these files {verb} migrated before, according to {NAME}{outranks}.")
    if not all(is_whole(entry, settings) for entry in known):
        eras.notices.append(
            "An earlier run applied only some rules. For the surest result, undo it and run all at once."
        )
    originals = {path: datings[path] for path in sorted(editable) if path not in ports}
    if contradiction := overruled(project, originals):
        pin, clue = contradiction
        bound = f"at most {show_version(clue.newest)}" if clue.newest else f"{show_version(clue.oldest or ())} or later"
        eras.notices.append(
            f"The era is that of {pin.what} in {pin.path}, though {clue.what} at {clue.path}:{clue.line} suggests "
            f"torch {bound}. If the code never ran with that pin, say what it ran on with --from."
        )
    pins = (clue for dating in originals.values() for clue in dating.evidence if clue.about == "torch" and clue.newest)
    if above := next((pin for pin in pins if pin.strength == Strength.PIN and pin.path.startswith("../")), None):
        eras.notices.append(f"{above.path} is outside these paths, so this run does not raise its pins.")
    return eras


def _stand_ins(entry: Entry) -> Iterator[Clue]:
    """What a port's original said of the files around it."""
    torch, python = entry.written_for.torch, entry.written_for.python
    yield Clue("torch", torch, entry.at_most, _EARLIER, NAME)
    if python < PYTHON_3:
        yield Clue("python", None, PYTHON_2, _EARLIER, NAME)
    elif "python" in entry.stated:
        yield Clue("python", python, None, _EARLIER, NAME)


def _as_recorded(entry: Entry, dating: Dating) -> Dating:
    why = (Clue("torch", entry.written_for.torch, entry.at_most, _EARLIER, NAME, strength=Strength.PIN),)
    newest = entry.at_most or entry.written_for.torch
    return dating._replace(era=entry.written_for, newest=newest, python_known=True, evidence=why)


def _as_stated(entry: Entry, dating: Dating) -> Dating:
    recorded = _as_recorded(entry, dating)
    torch, python = (recorded if about in entry.stated else dating for about in ("torch", "python"))
    return torch._replace(era=Era(torch.era.torch, python.era.python), python_known=python.python_known)


def era_to_run(datings: Mapping[str, Dating], command: str | None, otherwise: Era) -> Era:
    """A run has one era: the commonest among the files that the command names, or else among all."""
    words = {word.strip("'\";").removeprefix("./") for word in (command or "").split()}
    modules = {f"{word.replace('.', '/')}.py" for word in words}
    named = [dating for path, dating in datings.items() if path in words | modules] or list(datings.values())
    if not named:
        return otherwise
    eras = [dating.era.torch for dating in named]
    usual = named[eras.index(max(dict.fromkeys(eras), key=eras.count))]
    era = Era(usual.era.torch, min(dating.era.python for dating in datings.values()))
    return era._replace(packages=tuple(usual._replace(era=era).packages().items()), day=usual.day)
