"""Results of earlier runs, kept outside the project under a digest of all that went into them."""

import contextlib
import hashlib
import io
import marshal
import os
import pickle
import sys
import time
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import fissix

import fixers
from migrate.project.boundary import cache_home
from migrate.project.writing.atomic import write_atomically

KEPT_SECONDS = 30 * 24 * 3600

_DIGEST_BYTES = 32


@cache
def _tool() -> bytes:
    """The code and tables that compute the results, so that not even an edited checkout reads old ones."""
    found = hashlib.sha256(f"{sys.version} {fissix.__version__}".encode())
    for folder, folders, names in os.walk(fixers.__path__[0]):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        for name in sorted(names):
            with open(os.path.join(folder, name), "rb") as stream:
                found.update(os.fsencode(name) + stream.read())
    return found.digest()


class Cache:
    """One file for each project. Without a root, nothing is read or kept."""

    def __init__(self, root: Path | None = None) -> None:
        self._path: Path | None = None
        self._earlier: dict[bytes, bytes] = {}
        self._used: dict[bytes, bytes] = {}
        with contextlib.suppress(OSError, RuntimeError):  # there may be no home folder
            if root:
                self._path = cache_home() / "results" / hashlib.sha256(os.fsencode(root)).hexdigest()[:32]
                self._earlier = _entries(self._path.read_bytes())

    def key(self, parts: Iterable[str]) -> bytes:
        if not self._path:
            return b""
        found = hashlib.sha256(_tool())
        for part in parts:
            data = part.encode("utf-8", "surrogatepass")
            found.update(b"%d:" % len(data) + data)
        return found.digest()

    def get(self, key: bytes) -> Any:
        """None if there is no such entry."""
        if (data := self._used.get(key) or self._earlier.get(key)) is None:
            return None
        try:
            value = _DataOnly(io.BytesIO(data)).load()
        except Exception:
            self._earlier.pop(key, None)
            return None
        self._used[key] = data
        return value

    def put(self, key: bytes, value: object) -> None:
        if self._path:
            self._used[key] = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)

    def save(self) -> None:
        """Keeps what this run used, and as many other entries again. A cache that cannot be written is no error."""
        if not self._path:
            return
        with contextlib.suppress(OSError):
            if self._used.keys() <= self._earlier.keys():
                os.utime(self._path)
                return
            unused = [item for item in self._earlier.items() if item[0] not in self._used]
            self._earlier = self._used | dict(unused[: len(self._used)])
            body = marshal.dumps(self._earlier)
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            write_atomically(self._path, hashlib.sha256(body).digest() + body)
            _remove_old(self._path.parent.iterdir())


def _entries(data: bytes) -> dict[bytes, bytes]:
    digest, body = data[:_DIGEST_BYTES], memoryview(data)[_DIGEST_BYTES:]
    return marshal.loads(body) if hashlib.sha256(body).digest() == digest else {}


def _remove_old(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.stat().st_mtime < time.time() - KEPT_SECONDS:
            path.unlink()


class _DataOnly(pickle.Unpickler):
    """Builds the classes of `fixers`, and calls nothing else."""

    def find_class(self, module: str, name: str) -> Any:
        found = vars(sys.modules[module]).get(name)
        if not (isinstance(found, type) and found.__module__.startswith("fixers.")):
            raise pickle.UnpicklingError(f"{module}.{name}")
        return found
