"""Give both sides the same pixels of each JPEG file. Two decoders differ by a few levels, which a net magnifies.

The side that decodes a file first leaves its pixels in a folder that both share, and the other takes them.
"""

from __future__ import absolute_import, division

import hashlib
import os
import tempfile

from .. import hooks, log
from ..settings import SETTINGS

MYPY = False
if MYPY:
    from typing import Any

LARGEST_MEAN_GAP = 8  # levels: more is no matter of decoders
LEAST_FREE = 1 << 30
SHARED_NOTE = "The two sides decode JPEG files to slightly different pixels, so both were given the same ones."
FULL_NOTE = "For lack of disk space, each side decoded some JPEG files itself, perhaps to slightly different pixels."


def install():
    # type: () -> None
    hooks.after_import("PIL.JpegImagePlugin", lambda plugin: hooks.wrap(plugin.JpegImageFile, "load", _load))
    hooks.after_import("cv2", _patch_opencv)


def _patch_opencv(cv2):
    # type: (Any) -> None
    hooks.wrap(cv2, "imread", _imread)
    hooks.wrap(cv2, "imdecode", _imdecode)


def _load(native, image):
    # type: (Any, Any) -> Any
    if not image.tile or image.fp is None:
        return native(image)
    image.fp.seek(0)
    data = image.fp.read()
    result = native(image)
    pixels = _shared(data, ("pillow", image.mode, image.size), image.tobytes())
    if pixels:
        image.frombytes(pixels)
    return result


def _imread(native, filename, *args, **kwargs):
    # type: (Any, Any, *Any, **Any) -> Any
    array = native(filename, *args, **kwargs)
    if array is None:
        return None
    with open(filename, "rb") as stream:
        return _shared_array(stream.read(), array, args, kwargs)


def _imdecode(native, buf, *args, **kwargs):
    # type: (Any, Any, *Any, **Any) -> Any
    array = native(buf, *args, **kwargs)
    return None if array is None else _shared_array(buf.tobytes(), array, args, kwargs)


def _shared_array(data, array, args, kwargs):
    # type: (bytes, Any, Any, Any) -> Any
    if data.startswith(b"\xff\xd8") and array.dtype == "uint8":
        flags = args[0] if args else kwargs.get("flags", 1)
        pixels = _shared(data, ("opencv", flags, array.shape), array.tobytes())
        if pixels:
            array[...] = __import__("numpy").frombuffer(pixels, "uint8").reshape(array.shape)
    return array


def _shared(data, how, own):
    # type: (bytes, tuple[str, Any, Any], bytes) -> bytes | None
    """The pixels to take in place of our own, if there are any."""
    name = "-".join([hashlib.sha1(data).hexdigest(), how[0], str(how[1])] + [str(int(size)) for size in how[2]])
    path = os.path.join(SETTINGS["pixels"], name)
    if not os.path.exists(path):
        _offer(path, own)
    if not os.path.exists(path):
        return None
    with open(path, "rb") as stream:
        theirs = stream.read()
    if theirs == own or len(theirs) != len(own):
        return None
    first, second = (__import__("numpy").frombuffer(pixels, "uint8").astype("int16") for pixels in (own, theirs))
    if abs(first - second).mean() > LARGEST_MEAN_GAP:
        return None
    log.note(SHARED_NOTE)
    return theirs


def _offer(path, pixels):
    # type: (str, bytes) -> None
    disk = os.statvfs(SETTINGS["pixels"])
    if disk.f_bavail * disk.f_frsize < LEAST_FREE:
        log.note(FULL_NOTE)
        return
    with tempfile.NamedTemporaryFile(dir=SETTINGS["pixels"]) as draft:
        draft.write(pixels)
        draft.flush()
        try:
            os.link(draft.name, path)
        except OSError:  # the other side was quicker
            pass
