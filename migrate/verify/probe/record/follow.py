"""Re-align a run with the original at every step, so that rounding differences cannot grow into chaos.

The leader leaves its parameters and gradients in a file for each follower. A follower has recorded its own before it
takes them, so every step is still compared, each from the same starting point.
"""

from __future__ import absolute_import, division

import collections
import os
import pickle
import sys
import time
import zlib

from .. import arrays, log, measure
from ..pin.nudges import nudged
from ..settings import SETTINGS

MYPY = False
if MYPY:
    from typing import Any

ACTIVE = bool(SETTINGS["lead"] or SETTINGS["follow"])
MOST_BYTES_AHEAD = 256 << 20
PAUSE = 0.002

_real_sleep = time.sleep  # the program's clock must not count our waiting
_counts = collections.Counter()  # type: collections.Counter[str]
_unread = collections.deque()  # type: collections.deque[str]


def exchange(channel, tensors, items, with_gradients):
    # type: (str, list[Any], list[dict[str, Any]], bool) -> list[Any]
    """Lead or follow. Returns the tensors that were overwritten."""
    stem = "{0}.{1}.{2}".format(log.process_name(), zlib.crc32(log.State.part.encode("utf-8")) & 0xFFFFFFFF, channel)
    name = "{0}.{1}".format(stem, _counts[stem])
    _counts[stem] += 1
    readable = [index for index, item in enumerate(items) if item["value"] is not None]
    dense = [index for index in readable if not arrays.bare(tensors[index]).is_sparse]
    tensors, labels = [tensors[i] for i in dense], [measure.label_of(items[i]) for i in dense]
    if SETTINGS["lead"]:
        _lead(name, tensors, labels, with_gradients)
        return []
    path = os.path.join(SETTINGS["follow"], name)
    return _follow(path, tensors, labels) if _await(path) else []


def _dense_gradient(tensor):
    # type: (Any) -> bool
    return tensor.grad is not None and not arrays.bare(tensor.grad).is_sparse


def _lead(name, tensors, labels, with_gradients):
    # type: (str, list[Any], list[Any], bool) -> None
    numpy = sys.modules["numpy"]
    gradients = [with_gradients and _dense_gradient(tensor) for tensor in tensors]
    draft = os.path.join(SETTINGS["out"], name + ".draft")
    with open(draft, "wb") as stream:
        _write_plain(stream, (labels, gradients))
        for tensor, has_gradient in zip(tensors, gradients):
            for part in [tensor, tensor.grad][: 1 + has_gradient]:
                array = numpy.ascontiguousarray(arrays.to_array(part)).reshape(-1)
                _write_plain(stream, (array.dtype.str, array.size))
                stream.write(array.data)
    for folder in SETTINGS["lead"]:
        if not os.path.exists(os.path.join(folder, "follower-ended")):
            os.link(draft, os.path.join(folder, name))
            _unread.append(os.path.join(folder, name))
    allowed = len(SETTINGS["lead"]) * max(1, MOST_BYTES_AHEAD // max(os.path.getsize(draft), 1 << 16))
    os.unlink(draft)
    while len(_unread) > allowed:
        oldest = _unread.popleft()
        marks = [os.path.join(os.path.dirname(oldest), mark) for mark in ("follower-ended", "follower-waits")]
        while os.path.exists(oldest) and not any(map(os.path.exists, marks)):
            _real_sleep(PAUSE)


def _write_plain(stream, value):
    # type: (Any, Any) -> None
    stream.write(log.dumps(value, 2))


def _read_array(stream):
    # type: (Any) -> Any
    dtype, size = pickle.load(stream)
    array = sys.modules["numpy"].empty(size, dtype)
    stream.readinto(array.data)
    return array


def _await(path):
    # type: (str) -> bool
    """Whether the leader's file came. While we wait, the leader must not wait for us."""
    ended, waits = (os.path.join(SETTINGS["follow"], mark) for mark in ("leader-ended", "follower-waits"))
    if not os.path.exists(path):
        open(waits, "w").close()
        while not os.path.exists(path) and not os.path.exists(ended):
            _real_sleep(PAUSE)
        try:
            os.unlink(waits)
        except OSError:  # a sibling process was waiting too
            pass
    return os.path.exists(path)


def _follow(path, tensors, labels):
    # type: (str, list[Any], list[Any]) -> list[Any]
    with open(path, "rb") as stream:
        theirs, gradients = pickle.load(stream)
        ours = {
            i: tensors[j]
            for i, j in measure.pair_up(theirs, labels)
            if measure.squeezed(theirs[i][1][0]) == measure.squeezed(labels[j][1][0])
        }
        for index, has_gradient in enumerate(gradients):
            value = _read_array(stream)
            if index in ours:
                arrays.write(ours[index], nudged(value) if SETTINGS["twin"] else value)
            if has_gradient:
                value = _read_array(stream)
                if index in ours and _dense_gradient(ours[index]):
                    arrays.write(ours[index].grad, value)
    os.unlink(path)
    return list(ours.values())
