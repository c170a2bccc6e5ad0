"""Keep plot and image windows from opening or waiting."""

from __future__ import absolute_import

from .. import hooks

MYPY = False
if MYPY:
    from typing import Any


def install():
    # type: () -> None
    hooks.after_import("matplotlib", lambda matplotlib: _silence(matplotlib, "use"))
    hooks.after_import("matplotlib.pyplot", _patch_pyplot)
    hooks.after_import("PIL.Image", lambda image: _silence(image.Image, "show"))
    hooks.after_import("cv2", _patch_opencv)


def _silence(owner, *names):
    # type: (Any, *str) -> None
    for name in names:
        hooks.wrap(owner, name, lambda *args, **kwargs: None)


def _patch_pyplot(pyplot):
    # type: (Any) -> None
    _silence(pyplot, "show", "pause", "draw", "waitforbuttonpress")
    hooks.wrap(pyplot, "switch_backend", lambda native, *args, **kwargs: native("agg"))


def _patch_opencv(cv2):
    # type: (Any) -> None
    _silence(cv2, "imshow", "namedWindow", "destroyWindow", "destroyAllWindows")
    hooks.wrap(cv2, "waitKey", lambda *args, **kwargs: -1)
