"""Answers for `torch.cuda.*`. Torch's own code still hears the truth, or it would reach for the driver."""

from __future__ import absolute_import

import functools
import sys
import time

import torch

MYPY = False
if MYPY:
    from typing import Any, Callable

NAME = "Simulated CUDA device"
MEMORY = 16 << 30
NO_EFFECT = (
    "init synchronize set_device empty_cache ipc_collect set_stream set_per_process_memory_fraction set_rng_state "
    "set_rng_state_all reset_max_memory_allocated reset_max_memory_cached reset_peak_memory_stats"
)
ZERO = (
    "current_device memory_allocated max_memory_allocated memory_cached max_memory_cached memory_reserved "
    "max_memory_reserved utilization"
)


class Properties(object):
    name = NAME
    major, minor = 7, 0
    total_memory = MEMORY
    multi_processor_count = 1


class DeviceScope(object):
    """`with torch.cuda.device(0):` and its like."""

    def __init__(self, *args, **kwargs):
        # type: (*Any, **Any) -> None
        pass

    def __enter__(self):
        # type: () -> DeviceScope
        return self

    def __exit__(self, *error):
        # type: (*Any) -> None
        pass


class Event(DeviceScope):
    moment = 0.0

    def record(self, stream=None):
        # type: (Any) -> None
        self.moment = time.time()

    def elapsed_time(self, end):
        # type: (Event) -> float
        return 1000 * (end.moment - self.moment)

    def synchronize(self, other=None):
        # type: (Any) -> None
        pass

    def query(self):
        # type: () -> bool
        return True

    wait = synchronize


class CudaStream(Event):
    cuda_stream = 0
    wait_stream = wait_event = Event.synchronize

    def record_event(self, event=None):
        # type: (Event | None) -> Event
        event = event or Event()
        event.record()
        return event


def words(text):
    # type: (str) -> frozenset[str]
    return frozenset(text.split())


def is_torch(frame):
    # type: (Any) -> bool
    return str(frame.f_globals.get("__name__")).split(".")[0] == "torch"


def wants_cuda(device):
    # type: (Any) -> bool
    """Whether a `device` argument, in any of its spellings, names a GPU."""
    if isinstance(device, int):
        return not isinstance(device, bool) and device >= 0
    return type(device).__name__ in ("str", "unicode", "device") and str(device).startswith("cuda")


def _answer(owner, name, answer):
    # type: (Any, str, Callable[[], Any]) -> None
    real = getattr(owner, name, None)
    if real is None:
        return

    @functools.wraps(real, ("__name__", "__doc__"))
    def simulated(*args, **kwargs):
        # type: (*Any, **Any) -> Any
        return real(*args, **kwargs) if is_torch(sys._getframe(1)) else answer()

    setattr(owner, name, simulated)


def install():
    # type: () -> None
    answers = {
        "is_available": lambda: True,
        "is_initialized": lambda: True,
        "is_bf16_supported": lambda: False,
        "device_count": lambda: 1,
        "get_device_name": lambda: NAME,
        "get_device_capability": lambda: (Properties.major, Properties.minor),
        "get_device_properties": Properties,
        "mem_get_info": lambda: (MEMORY, MEMORY),
        "memory_summary": lambda: NAME,
        "get_rng_state": lambda: torch.get_rng_state(),
        "get_rng_state_all": lambda: [torch.get_rng_state()],
        "current_stream": CudaStream,
        "default_stream": CudaStream,
        "stream": DeviceScope,
    }  # type: dict[str, Callable[[], Any]]
    answers.update(dict.fromkeys(NO_EFFECT.split(), lambda: None))
    answers.update(dict.fromkeys(ZERO.split(), lambda: 0))
    for name, answer in answers.items():
        _answer(torch.cuda, name, answer)
        _answer(getattr(torch, "accelerator", None), name, answer)
    _answer(getattr(torch, "accelerator", None), "current_accelerator", lambda: torch.device("cuda"))
    torch.cuda.device = torch.cuda.device_of = DeviceScope
    torch.cuda.Event, torch.cuda.Stream = Event, CudaStream
