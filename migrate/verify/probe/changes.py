"""The table of changes, as the host hands it over. An id that it lacks is a KeyError."""

from __future__ import absolute_import

from . import arrays
from .settings import SETTINGS


def before(change):
    # type: (str) -> bool
    """Whether the original was written for a release before this change."""
    return bool(SETTINGS["era"]["before"][change])


def running_before(change):
    # type: (str) -> bool
    """Whether the torch in this process is from before this change, whatever it emulates."""
    return arrays.torch_version() < tuple(SETTINGS["era"]["releases"][change])
