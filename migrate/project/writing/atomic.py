"""Replace a file so that, whatever happens, it is either old or new."""

import contextlib
import os
import shutil
from pathlib import Path

_TEMPORARY = ".torch-migrate-{}.tmp"


def write_atomically(path: Path, data: bytes, like: Path | None = None) -> None:
    """Keeps who may use the file, or takes that from `like`. Through a link, the target is written. Raises OSError."""
    path = path.resolve()
    temporary = write_beside(path, data, like)
    try:
        os.replace(temporary, path)
    except BaseException:
        remove(temporary)
        raise


def name_beside(path: Path) -> Path:
    return path.with_name(_TEMPORARY.format(os.urandom(6).hex()))


def write_beside(path: Path, data: bytes, like: Path | None = None) -> Path:
    """A temporary file that is ready to take the place of `path`."""
    model = like or (path if path.exists() else None)
    temporary = name_beside(path)
    try:
        with open(
            temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if model else 0o666)
        ) as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if model:
            _copy_access(model, temporary)
    except BaseException:
        remove(temporary)
        raise
    return temporary


def _copy_access(model: Path, copy: Path) -> None:
    """Group, owner, mode and access lists, as far as this user and this file system allow."""
    old = model.stat()
    for owner in ((-1, old.st_gid), (old.st_uid, -1)) if hasattr(os, "chown") else ():
        with contextlib.suppress(OSError):
            os.chown(copy, *owner)
    with contextlib.suppress(PermissionError):
        shutil.copystat(model, copy)
        os.utime(copy)  # or Python would take the old bytecode for current


def remove(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except PermissionError:
        if os.name != "nt":
            raise
        path.chmod(0o600)  # Windows removes no read-only file
        path.unlink()


def leftovers(folder: Path) -> list[Path]:
    """The temporary files of a write that was killed."""
    return sorted(folder.glob(_TEMPORARY.format("*")))


def flush_folder(folder: Path) -> None:
    """Make the names in it outlast a power cut, where the system can."""
    with contextlib.suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
