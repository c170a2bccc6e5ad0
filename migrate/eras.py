"""Settle each file's era, and which rules it has had, from the record, the options and the evidence."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from fixers.analysis.clues import Clue
from fixers.analysis.dating import Dating, date_files
from fixers.era import CURRENT_PYTHON, Era
from fixers.rule import catalogue
from migrate.outside_clues import outside_clues
from migrate.record import NAME, Migrated, fingerprint
from migrate.settings import Settings
from migrate.sources.workspace import Workspace


class Eras(NamedTuple):
    datings: dict[str, Dating]
    done: dict[str, Collection[str]]
    notices: list[str]


def settle_eras(workspace: Workspace, settings: Settings, records: Mapping[str, Migrated]) -> Eras:
    stated = settings.from_torch and settings.from_python
    clues = [] if stated else outside_clues(workspace.root)
    eras = Eras(date_files(workspace.project, settings.from_torch, settings.from_python, clues), {}, [])
    usual = {name for name, rule in catalogue().items() if not rule.explicit}
    partly = []
    for path, migrated in records.items():
        why = (Clue("torch", migrated.to, migrated.to, "the record of an earlier run", NAME),)
        untouched = fingerprint(workspace.sources[path].document.text) in migrated.fingerprints
        if usual - set(settings.ignore) <= migrated.rules:
            # Code added since is today's code, in which rules that hold for any era may still find work.
            eras.datings[path] = Dating(Era(migrated.to, CURRENT_PYTHON), migrated.to, evidence=why)
            eras.done[path] = migrated.rules if untouched and migrated.to >= settings.to else ()
        else:
            # `Variable` and `.data` show what a value was in 0.3. Once they are gone, that is a guess.
            era = migrated.written_for
            blurred = bool(migrated.rules & {"variable", "data-attribute"})
            eras.datings[path] = Dating(era, max(era.torch, (0, 4)) if blurred else era.torch, evidence=why)
            eras.done[path] = migrated.rules
            partly.append(path)
    if known := records.keys() & workspace.editable:
        outranks = ", which outranks --from" if settings.from_torch else ""
        eras.notices.append(f"{len(known)} of these files were migrated before, according to {NAME}{outranks}.")
    if partly:
        eras.notices.append(
            "An earlier run applied only some rules. For the surest result, undo it and run all at once."
        )
    return eras
