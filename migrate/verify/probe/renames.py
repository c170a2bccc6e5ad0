"""Let the program rename what it could at home, where a mount of the scratch copy would refuse.

An overlay does not rename a folder that it shows, and nothing is renamed from one mount to another. `mv` and
`shutil.move` then copy, and so do these.
"""

from __future__ import absolute_import

import errno
import os
import shutil
import tempfile

from . import hooks

MYPY = False
if MYPY:
    from typing import Any


def install():
    # type: () -> None
    for name in ("rename", "replace"):
        hooks.wrap(os, name, _rename)


def _rename(native, src, dst, **folders):
    # type: (Any, Any, Any, **Any) -> None
    try:
        return native(src, dst, **folders)
    except OSError as error:
        if error.errno != errno.EXDEV or any(folders.values()):
            raise
    source, target = (os.path.abspath(getattr(os, "fsdecode", lambda path: path)(path)) for path in (src, dst))
    is_folder = os.path.isdir(source) and not os.path.islink(source)
    beside = tempfile.mkdtemp(prefix=".", dir=os.path.dirname(target))
    try:
        copy = os.path.join(beside, "moving")
        if os.path.islink(source):
            os.symlink(os.readlink(source), copy)
        else:
            shutil.copytree(source, copy, symlinks=True) if is_folder else shutil.copy2(source, copy)
        native(copy, target)  # which refuses whatever a rename would
    finally:
        shutil.rmtree(beside)
    return shutil.rmtree(source) if is_folder else os.unlink(source)
