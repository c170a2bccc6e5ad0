"""While a run is being searched for: tell the verifier the program's options, and what a failure was about."""

from __future__ import absolute_import

import argparse
import os
import sys

from .. import hooks, log, sites
from ..modules import limits
from ..settings import SETTINGS
from . import items

MYPY = False
if MYPY:
    from typing import Any, Callable


def watch(run, options):
    # type: (Callable[[], None], Any) -> None
    if SETTINGS["searching"]["options"]:
        hooks.wrap(argparse.ArgumentParser, "parse_known_args", _describe_options)
    if options.dataset:
        hooks.after_import("torch", items.explain_mismatches)
    try:
        with limits.cpu_time(SETTINGS["searching"]["seconds"]):
            run()
    except limits.Exceeded:
        log.emit("slow", site=None)
        os._exit(0)
    except BaseException as error:
        offers = []
        for name, item in (entry.split("=", 1) for entry in options.dataset if "torch" in sys.modules):
            offers += [(cost, name, text) for cost, text in items.repaired(item, error, options.batch or 1)]
        log.emit("cause", classes=_classes(sys.exc_info()[2]), items=offers)
        raise


def _describe_options(native, parser, args=None, *rest, **kwargs):
    # type: (Any, Any, Any, *Any, **Any) -> Any
    """Ends the program: it is run again, with arguments."""
    if args is not None or sites.user_site() is None or sites.within("_find_and_load"):
        return native(parser, args, *rest, **kwargs)
    log.emit("options", options=[_option(action) for action in parser._actions if action.dest != "help"])
    os._exit(0)


def _option(action):
    # type: (Any) -> dict[str, Any]
    plain = (bool, int, float, str, type(None))
    default = action.default
    listed = isinstance(default, (list, tuple)) and all(type(item) in plain for item in default)
    return {
        "flags": tuple(action.option_strings),
        "name": action.dest,
        "default": tuple(default) if listed else default if type(default) in plain else str(default),
        "type": getattr(action.type, "__name__", ""),
        "required": action.required and action.nargs not in ("*", "?", argparse.REMAINDER),
        "choices": tuple(str(choice) for choice in action.choices or ()),
        "nargs": action.nargs,
        "help": str(action.help or ""),
    }


def _classes(traceback):
    # type: (Any) -> list[str]
    """Of the objects whose methods were running, outermost first."""
    found = []
    while traceback is not None:
        if "self" in traceback.tb_frame.f_locals:
            found.append(traceback.tb_frame.f_locals["self"].__class__.__name__)
        traceback = traceback.tb_next
    return found
