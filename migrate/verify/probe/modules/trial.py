"""The second pass, on both sides: run one class by its recipe. The recorder takes each class as a test."""

from __future__ import absolute_import

import random
import sys

import numpy
import torch

from .. import log
from ..record import endings
from ..settings import SETTINGS
from . import limits
from .subject import Unusable

MYPY = False
if MYPY:
    from typing import Any

    from .subject import Subject

MASK_NOTE = "The port's {} fails on bool masks, so it was given uint8 masks like the original; check its callers."


def run(subject, seconds):
    # type: (Subject, float) -> None
    key = subject.job["key"]
    log.begin_part(key)
    try:
        with limits.cpu_time(seconds):
            _prepare(subject)
            _exercise(subject)
    except (Exception, SystemExit, limits.Exceeded):
        log.emit("test", name=key, outcome="failed", **_failure(subject))
    else:
        log.emit("test", name=key, outcome="passed", message="", site=None)


def report_death(job, ending):
    # type: (dict[str, Any], str) -> None
    log.emit("test", name=job["key"], outcome="failed", message=ending, site=(job["path"], job["line"]))


def _failure(subject):
    # type: (Subject) -> dict[str, Any]
    """A name that is missing says less than the statement that failed to define it."""
    error = sys.exc_info()[1]
    if isinstance(error, (NameError, Unusable)) and subject.loader.failures:
        path, line, earlier = subject.loader.failures[0]
        described = endings.describe_failure((type(earlier), earlier, None))
        return {"message": "{}, after {}".format(error, described["message"]), "site": (path, line)}
    return endings.describe_failure(sys.exc_info())


def _prepare(subject):
    # type: (Subject) -> None
    """Unrecorded: the two sides load different statements, and an edit has not been tried just because it loaded."""
    tracer, log.State.muted = sys.gettrace(), True
    sys.settrace(None)
    try:
        _seed()
        subject.load()
        _choose_masks(subject)
    finally:
        log.State.muted = False
        sys.settrace(tracer)
    if not SETTINGS["legacy"]:
        subject.loader.require_torch_imports()


def _choose_masks(subject):
    # type: (Subject) -> None
    """Whether the port's callers pass bool or uint8 cannot be seen from here."""
    recipe = subject.job["recipe"]
    if SETTINGS["legacy"] or not subject.had_byte_masks or "mask(" not in str(recipe):
        return
    for subject.mask_type in ("bool", "uint8"):
        try:
            subject.call(subject.build(recipe), recipe, 0)
        except Exception:
            continue
        if subject.mask_type == "uint8":
            log.note(MASK_NOTE.format(subject.job["name"]))
        return
    subject.mask_type = "bool"


def _seed():
    # type: () -> None
    for seed in (torch.manual_seed, numpy.random.seed, random.seed):
        seed(SETTINGS["seed"])


def _exercise(subject):
    # type: (Subject) -> None
    recipe, seed = subject.job["recipe"], 4 * SETTINGS["seed"]
    _seed()
    built = subject.build(recipe)
    # A second pass shows faults in kept state, and tells a slightly wrong gradient from a ReLU that rounding tipped.
    for number in range(recipe["passes"]):
        subject.train(subject.build(recipe) if subject.is_function else built, recipe, seed + number)
    if recipe["evaluate"]:
        subject.evaluate(built, recipe, seed + 2)
