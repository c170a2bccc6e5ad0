"""Read a file by its format, so that two can be compared within rounding and a difference can be named by its key.

Nothing here unpickles: what runs code when it is loaded is recorded by the probe as it is saved.
"""

import bz2
import gzip
import io
import json
import lzma
import sqlite3
import wave
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from migrate.verify.probe.record import sketch

Leaves = list[tuple[str, Any, bool]]

BIGGEST_TEXT = 32 << 20
BIGGEST_RAW = 256 << 20
DRAWINGS = (".svg", ".eps", ".ps", ".pdf")
IMAGES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".gif", ".webp", ".ppm", ".pgm")
PACKED: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
USUAL_RANGE, USUAL_SHARE = 1e12, 0.9


def read_bytes(path: Path, most: int) -> bytes | None:
    """Unpacked. None if there are more than `most`."""
    with PACKED.get(path.suffix, lambda path: path.open("rb"))(path) as stream:
        data: bytes = stream.read(most + 1)
    return data if len(data) <= most else None


def read_text(path: Path) -> str | None:
    if path.suffix in (*DRAWINGS, *IMAGES) or (data := read_bytes(path, BIGGEST_TEXT)) is None or b"\0" in data:
        return None
    text = data.decode(errors="replace")
    return text if text.count("\ufffd") <= len(text) / 10 else None


def json_entries(text: str) -> dict[str, str] | None:
    """Each value by its key, of JSON or of JSON lines. None for other text."""
    for read in (json.loads, lambda text: [json.loads(line) for line in text.splitlines() if line.strip()]):
        try:
            return dict(_flattened(read(text), "")) if text.lstrip().startswith(("{", "[")) else None
        except (ValueError, RecursionError):
            continue
    return None


def _flattened(value: Any, key: str) -> Iterator[tuple[str, str]]:
    if value and isinstance(value, dict | list):
        for step, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(part, f"{key}[{step}]")
    else:
        yield key, json.dumps(value, ensure_ascii=False)


def read_arrays(path: Path) -> Leaves | None:
    """None for a format that is not known. Raises whatever the format's library raises."""
    with path.open("rb") as stream:
        start = stream.read(16)
    if path.suffix in IMAGES:
        from PIL import Image, ImageSequence

        with Image.open(path) as image:
            frames = (frame.convert("RGBA") if frame.mode == "P" else frame for frame in ImageSequence.Iterator(image))
            return [(f"[frame {n}]" if n else "", sketch.of_pixels(f)[0][1], False) for n, f in enumerate(frames)]
    readers = (
        read for mark, read in _READERS.items() if path.suffix == mark or start.startswith(mark.encode("latin-1"))
    )
    read = next(readers, None)
    return None if read is None else sketch.of_structure(read(path))


def _numpy(path: Path) -> Any:
    import numpy

    found = numpy.load(path)
    return found if isinstance(found, numpy.ndarray) else dict(found)


def _hdf5(path: Path) -> dict[str, Any]:
    import h5py

    entries: dict[str, Any] = {}

    def visit(name: str, item: Any) -> None:
        entries.update((f"{name}@{key}", value) for key, value in item.attrs.items())
        if isinstance(item, h5py.Dataset):
            entries[name] = {field: item[field] for field in item.dtype.names} if item.dtype.names else item[()]

    with h5py.File(path, "r", locking=False) as file:
        visit("", file)
        file.visititems(visit)
    return entries


def _database(path: Path) -> dict[str, Any]:
    tables = {}
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as database:
        for (name,) in database.execute("select name from sqlite_master where type = 'table'").fetchall():
            rows = database.execute('select * from "{}"'.format(name.replace('"', '""')))
            tables[name] = dict(zip((column[0] for column in rows.description), zip(*rows)))
    return tables


def _safetensors(path: Path) -> dict[str, Any]:
    from safetensors.numpy import load_file

    return load_file(path)


def _sound(path: Path) -> dict[str, Any]:
    """As half floats, so that a sample may be rounded the other way."""
    import numpy

    with wave.open(io.BytesIO(path.read_bytes())) as sound:
        kind = {1: "u1", 2: "<i2", 4: "<i4"}[sound.getsampwidth()]
        samples = numpy.frombuffer(sound.readframes(sound.getnframes()), kind) / numpy.iinfo(kind).max
        return {"rate": sound.getframerate(), "channels": sound.getnchannels(), "samples": samples.astype("float16")}


_READERS: dict[str, Callable[[Path], Any]] = {
    "\x93NUMPY": _numpy,
    ".npz": _numpy,
    "\x89HDF": _hdf5,
    "SQLite format 3": _database,
    ".safetensors": _safetensors,
    ".wav": _sound,
}
"""By the first bytes, or by the suffix."""


def read_raw(paths: Sequence[Path]) -> list[Leaves] | None:
    """Files without a header, as the first type of float that gives usual numbers wherever they differ."""
    import numpy

    contents = [read_bytes(path, BIGGEST_RAW) or b"" for path in paths]
    for kind in ("float32", "float64"):
        if len(set(map(len, contents))) > 1 or not contents[0] or len(contents[0]) % numpy.dtype(kind).itemsize:
            return None
        numbers = numpy.stack([numpy.frombuffer(content, kind) for content in contents])
        with numpy.errstate(all="ignore"):
            usual = ((numbers == 0) | (abs(numbers) > 1 / USUAL_RANGE) & (abs(numbers) < USUAL_RANGE)).all(0)
        others = {side[~usual].tobytes() for side in numbers}
        if usual.mean() >= USUAL_SHARE and len(others) == 1:
            return [[(f", read as {kind},", sketch.of_array(side[usual]), False)] for side in numbers]
    return None
