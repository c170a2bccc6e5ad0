"""The first pass, on the original alone: a recipe for one class, and which other classes run inside it."""

from __future__ import absolute_import

import sys

from .. import sites
from ..device.needs import lacks_gpu
from . import limits
from .search import Search, describe
from .subject import Unusable, failure_site

MYPY = False
if MYPY:
    from typing import Any, Callable

    from .subject import Subject

NEEDS_GPU = {"needs_gpu": True, "reason": "it needs CUDA"}
SEARCH_SHARE = 0.2  # of the time limit


class Forwards(object):
    """A profiler that notes each `forward` of the project that runs, and the classes of the objects that it runs on."""

    def __init__(self):
        # type: () -> None
        self.lines = set()  # type: set[tuple[str | None, int]]
        self.classes = set()  # type: set[tuple[str | None, str]]

    def __call__(self, frame, event, argument):
        # type: (Any, str, Any) -> None
        code = frame.f_code
        if event != "call" or code.co_name != "forward":
            return
        self.lines.add((sites.user_path(code.co_filename), code.co_firstlineno))
        owner = frame.f_locals.get(code.co_varnames[0]) if code.co_argcount else None
        for base in (owner if isinstance(owner, type) else type(owner)).__mro__:
            filename = getattr(sys.modules.get(base.__module__), "__file__", None)
            self.classes.add((filename and sites.user_path(filename), base.__name__))


def find_recipe(subject, seconds):
    # type: (Subject, float) -> dict[str, Any]
    """Has a `recipe`, or else the `reason` why not, or `needs_gpu`."""

    def needs_gpu(error):
        # type: (BaseException) -> bool
        return not subject.on_gpu and lacks_gpu(describe(error, None))

    try:
        with limits.cpu_time(seconds):
            subject.load()
            if any(needs_gpu(error) for _, _, error in subject.loader.failures):
                return NEEDS_GPU
            recipe = Search(subject, subject.job["hints"], needs_gpu).run(SEARCH_SHARE * seconds)
            return _confirmed(subject, recipe)
    except (Exception, limits.Exceeded) as error:
        if needs_gpu(error):
            return NEEDS_GPU
        reason = describe(error, None if isinstance(error, Unusable) else failure_site())
        for path, line, earlier in subject.loader.failures[:1]:
            reason += "; while loading: " + describe(earlier, (path, line))
        return {"reason": reason}


def _confirmed(subject, recipe):
    # type: (Subject, dict[str, Any]) -> dict[str, Any]
    """Try the recipe afresh, and drop whichever of the further checks the original itself fails."""
    gaps = []
    for recipe["input_gradients"], recipe["backward"] in (True, True), (False, True), (False, False):
        forwards = Forwards()
        built = subject.build(recipe)
        sys.setprofile(forwards)
        try:
            subject.train(built, recipe, 0)
            break
        except Exception as error:
            if not recipe["backward"] or lacks_gpu(describe(error, None)):
                raise
            gaps = ["forward only: the original's backward ends in " + describe(error, failure_site())]
        finally:
            sys.setprofile(None)
    recipe["passes"] = 1 + _succeeds(
        lambda: subject.train(subject.build(recipe) if subject.is_function else built, recipe, 1)
    )
    recipe["evaluate"] = not subject.is_function and _succeeds(lambda: subject.evaluate(built, recipe, 2))
    return {
        "recipe": recipe,
        "static": subject.is_static,
        "gaps": [] if recipe["backward"] else gaps,
        "forwards": [entry for entry in forwards.lines if entry[0]],
        "classes": [entry for entry in forwards.classes if entry[0]],
    }


def _succeeds(action):
    # type: (Callable[[], object]) -> bool
    try:
        action()
    except Exception:
        return False
    return True
