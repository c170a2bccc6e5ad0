"""Time the program by phase. The `timing` setting says how:

turns   the folder through which the sides take turns
side    this side's name, and `sides`, all their names
seconds end the run after this much work
lines   whether to trace the cost of each line too, which slows the run
sample  whether to sample the time spent in the era layer
"""

from __future__ import absolute_import

import random

from .. import hooks, log
from ..settings import SETTINGS
from . import laps, phases


def install():
    # type: () -> None
    # Pinned draws cost time of their own, so the generators are only seeded.
    random.seed(0)
    hooks.after_import("numpy.random", lambda module: module.seed(0))
    hooks.after_import("torch", lambda torch: torch.manual_seed(0))
    phases.install()
    if SETTINGS["timing"]["lines"]:
        from . import lines

        lines.install()
    elif SETTINGS["timing"]["sample"]:
        from . import layer

        layer.install()
    log.at_exit(laps.finish)
