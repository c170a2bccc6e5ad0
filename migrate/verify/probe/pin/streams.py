"""Random numbers that are the same on every release.

A draw depends on the seeds, on its kind and size, and on how many such draws came before. So a draw of another kind
or size shifts nothing, and two spellings of one draw agree. The program's own arguments then scale it.
"""

from __future__ import absolute_import, division

import collections
import zlib

from .. import arrays, changes, log, sites
from ..settings import SETTINGS

MYPY = False
if MYPY:
    from typing import Any

_ASIDE = {tuple(entry) for entry in SETTINGS["aside"]}
_REORDERED = {tuple(entry[:4]): entry[4] for entry in SETTINGS["reordered"]}
_drawn = collections.Counter()  # type: collections.Counter[tuple[str, str, int]]


def checksum(*parts):
    # type: (*Any) -> int
    text = "/".join(part if isinstance(part, str) else "%s" % (part,) for part in parts)
    return zlib.crc32(text if isinstance(text, bytes) else text.encode("utf-8", "replace")) & 0xFFFFFFFF


def count_draw(stream, varies=True):
    # type: (str, bool) -> bool
    """Count a draw by its line, and say whether it is one that the other side does not make."""
    path, line = sites.user_site() or ("", 0)
    _drawn[stream, path, line] += 1
    if varies:
        log.once("drew")
    return (stream, path, line) in _ASIDE


def report_draws():
    # type: () -> None
    if _drawn:
        log.emit("draws", counts=dict(_drawn))
        _drawn.clear()


class Streams(object):
    def __init__(self, name):
        # type: (str) -> None
        self._name = name
        self._state = None  # type: Any
        self.last = None  # type: tuple[str, int, str, int] | None
        self.restart("")

    def restart(self, base):
        # type: (Any) -> None
        self.base = checksum(self._name, base)
        self.counts = collections.Counter()  # type: collections.Counter[str]

    def source(self, kind, size):
        # type: (str, int) -> Any
        """A numpy RandomState set up for one draw."""
        stream = "%s %d" % (kind, size)
        if count_draw(stream):
            stream += " aside"
        self._state = self._state or arrays.random_state(0)
        self.last = log.State.part, self.base, stream, self.counts[stream]
        self._state.seed([SETTINGS["seed"], self.base, checksum(stream), _REORDERED.get(self.last, self.last[3])])
        self.counts[stream] += 1
        return self._state


class TransformStreams(Streams):
    """Torchvision's transforms once drew from `random` and now draw from torch, so another call seeds them.

    A seed's value cannot count, then; only whether it repeats, which is how an image and its label get one crop.
    """

    def __init__(self):
        # type: () -> None
        Streams.__init__(self, "transforms")
        self._numbers = {}  # type: dict[Any, int]
        self._pending = [None]  # type: list[Any]
        self.worker = 0

    def seed(self, value):
        # type: (Any) -> None
        self._pending = [value]

    def source(self, kind, size):
        # type: (str, int) -> Any
        if self._pending:
            number = self._numbers.setdefault(checksum(self._pending.pop()), len(self._numbers))
            self.restart("%d %d" % (self.worker, number))
        return Streams.source(self, kind, size)


TORCH = Streams("torch")
TRANSFORMS = TransformStreams()


def source(kind, size):
    # type: (str, int) -> Any
    """For a draw of torch's, by who asks."""
    library = sites.calling_module()
    if library.startswith("torchvision.transforms"):
        return TRANSFORMS.source(kind, size)
    return TORCH.source("loader seed" if library == "torch.utils.data.dataloader" else kind, size)


def uniform(state, size):
    # type: (Any, int) -> Any
    """On a grid that float32 holds exactly, so that none rounds up to 1."""
    return state.randint(0, 1 << 24, size, "int32") / float(1 << 24)


def integers(state, size, low, high):
    # type: (Any, int, int, int) -> Any
    return (state.random_sample(size) * (high - low)).astype("int64") + low


def transforms_follow_random():
    # type: () -> bool
    """Whether, in the release that this side stands for, `random.seed` governs torchvision's transforms."""
    return bool(SETTINGS["legacy"]) and changes.before("transforms-use-torch-random")
