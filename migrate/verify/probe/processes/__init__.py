"""Programs of several processes: each is known alike on both sides, and the two sides never meet."""

from __future__ import absolute_import

from .. import hooks
from . import meeting, ranks, spawned


def install():
    # type: () -> None
    hooks.after_import("multiprocessing.spawn", spawned.install)
    hooks.after_import("torch.multiprocessing.spawn", spawned.report_failures)
    hooks.after_import("torch", meeting.install)
    hooks.after_import("torch", ranks.install)
