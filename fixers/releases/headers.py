"""The C++ headers that an old torch had and today's lacks. `tools/record_headers.py` writes the data."""

from functools import cache
from pathlib import Path

STORE = Path(__file__).with_suffix(".tsv")


@cache
def removed_headers() -> frozenset[str]:
    rows = (line.split("\t") for line in STORE.read_text("utf-8").splitlines()[1:])
    return frozenset(f"{folder}/{name}" for folder, names in rows for name in names.split())
