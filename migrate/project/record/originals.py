"""Find what migrated files were before: in the copies that `undo` keeps, or in git."""

import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from fixers.syntax import SourceError
from migrate.errors import UsageError
from migrate.project.boundary import top_of
from migrate.project.record.fingerprints import fingerprint
from migrate.project.sources.document import decode_document
from migrate.project.writing import journal

_COMMITS = 200
"""How far back git is searched."""


def recover(root: Path, wanted: Mapping[str, str]) -> dict[str, bytes]:
    """The content that these paths once had with these fingerprints, as far as it can be found."""
    found: dict[str, bytes] = {}
    for source in (_undone, _committed):
        if missing := wanted.keys() - found.keys():
            versions = source(root, missing)
            found |= {path: data for path, data in versions if fingerprint(_text(path, data)) == wanted[path]}
    return found


def texts_before_record(root: Path, record: str, paths: Collection[str]) -> dict[str, str]:
    """What these files were before a run whose record has no fingerprints of originals, as far as that can be found."""
    if undone := dict(_undone(root, paths)):
        return {path: _text(path, data) for path, data in undone.items()}
    if not (root / record).is_file() or any(_committed(root, [record])):
        return {}  # a committed record may be younger than the port, and a checkout resets its time
    written = int((root / record).stat().st_mtime)
    versions = reversed(list(_committed(root, paths, f"--before=@{written} +0000")))
    return {path: _text(path, data) for path, data in versions}


def _text(path: str, data: bytes) -> str:
    try:
        return decode_document(path, data).text
    except SourceError:
        return ""


def _undone(root: Path, paths: Collection[str]) -> Iterator[tuple[str, bytes]]:
    top = top_of(root)
    try:
        copies = journal.originals(top)
    except UsageError:  # `undo` reports a damaged copy; here git may still have the text
        return
    for name, data in copies.items():
        if (path := Path(os.path.relpath(top / name, root)).as_posix()) in paths and data is not None:
            yield path, data


def _committed(root: Path, paths: Collection[str], *options: str) -> Iterator[tuple[str, bytes]]:
    """The newest first."""
    from migrate.project.repository import Repository, split_names

    try:
        repository = Repository.open(root)
        names = {Path(os.path.relpath(root / path, repository.top)).as_posix(): path for path in paths}
        listing = ("--format=", "--raw", "-z", "--no-abbrev", "--no-renames", "--no-show-signature", f"-{_COMMITS}")
        feed = os.fsencode("\n".join(["HEAD", "--", *names, ""]))
        fields = split_names(repository.run("log", *listing, *options, "--stdin", feed=feed))
        versions = [(names[name], facts.split()[3]) for facts, name in zip(fields[::2], fields[1::2]) if name in names]
        blobs = repository.blobs(blob for _, blob in versions)
    except UsageError:
        return
    yield from ((path, blobs[blob]) for path, blob in versions if blob in blobs)
