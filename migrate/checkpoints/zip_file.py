"""Write a graph in today's zip format, and prove the copy."""

import struct
import zipfile
from collections.abc import Iterable
from itertools import zip_longest
from pathlib import Path
from typing import IO, Any

from migrate.checkpoints.formats import opened
from migrate.checkpoints.writing import pickled

_ALIGNMENT = 64
"""Of each record's data, so that `torch.load(mmap=True)` can map it."""


def write(root: Any, stream: IO[bytes]) -> None:
    data, storages = pickled(root)
    with zipfile.ZipFile(stream, "w") as archive:

        def add(name: str, length: int, chunks: Iterable[bytes]) -> None:
            record, large = zipfile.ZipInfo(f"archive/{name}"), length >= 1 << 30
            padding = -(stream.tell() + 30 + len(record.filename) + 4 + 20 * large) % _ALIGNMENT
            record.extra = b"FB" + struct.pack("<H", padding) + b"Z" * padding
            with archive.open(record, "w", force_zip64=large) as member:
                member.writelines(chunks)

        add("data.pkl", len(data), [data])
        add("byteorder", 6, [b"little"])
        for number, storage in enumerate(storages):
            add(f"data/{number}", storage.length, storage.chunks())
        add("version", 2, [b"3\n"])


def is_copy(root: Any, path: Path) -> bool:
    """Whether the file has this graph, with the same sharing, and the bytes of the storages' own file."""
    data, storages = pickled(root)
    with opened(path) as copy:
        copied_data, copies = pickled(copy.root)
        pairs = (pair for one, other in zip(storages, copies) for pair in zip_longest(one.chunks(), other.chunks()))
        return data == copied_data and all(ours == theirs for ours, theirs in pairs)
