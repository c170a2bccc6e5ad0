"""Switch on what takes the place of a missing GPU, data set or pretrained model, and have the report say so."""

from __future__ import absolute_import

from . import device, hooks, log
from .settings import SETTINGS
from .stand_ins import datasets, weights

STAND_IN = "Made-up values stood in for the {}; nothing was downloaded."
SIMULATED = (
    "CUDA was simulated on the CPU, with the port held to its rules on mixed devices. Nothing ran on a GPU, so kernels,"
    " half precision and speed there were not compared."
)


def install():
    # type: () -> None
    if SETTINGS["simulate_device"]:
        hooks.after_import("torch", lambda torch: simulate_device())
    always = SETTINGS["always_stand_in"]
    hooks.after_import("torch", lambda torch: weights.install(_note, always))
    hooks.after_import("torchvision.models", weights.tell_versions_apart)
    hooks.after_import("torchvision.datasets", lambda module: datasets.install(module, _note, always))


def simulate_device():
    # type: () -> None
    if device.install(strict=not SETTINGS["legacy"]):
        log.note(SIMULATED)


def _note(what):
    # type: (str) -> None
    log.note(STAND_IN.format(what))
    log.emit("stand-in", what=what)
