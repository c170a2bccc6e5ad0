"""Pin `random` and `numpy.random`.

Their streams are the same on every release, so a program that seeds them keeps its own numbers, and one that does
not gets the verifier's seed. Libraries draw from `random` apart from the program.
"""

from __future__ import absolute_import, division

import functools
import random
import sys

from .. import arrays, hooks, log, sites
from ..settings import SETTINGS
from . import streams

MYPY = False
if MYPY:
    from typing import Any

NOT_DRAWS = ("seed", "getstate", "setstate", "get_state", "set_state", "jumpahead")

_seeded = set()  # type: set[str]
_entropy = streams.Streams("entropy")
_spare = {}  # type: dict[str, Any]
_own = random.Random(0)
_seed_libraries = random.seed
_seed_numpy = []  # type: list[Any]


def install():
    # type: () -> None
    if sys.version_info[0] == 2:
        from . import python2

        python2.draw_like_python3(random.Random)
    for name in random.__all__:
        if getattr(getattr(random, name), "__self__", None) is random._inst:
            hooks.wrap(random, name, functools.partial(_python_call, name))
    hooks.wrap(random.Random, "seed", _seed_instance)
    hooks.after_import("numpy.random", _patch_numpy)
    reseed(SETTINGS["seed"])
    log.at_end_of_part(_next_part)


def reseed(seed, keep_seeded=False):
    # type: (int, bool) -> None
    if not (keep_seeded and "random" in _seeded):
        _own.seed(seed)
        _seed_libraries(seed + 1)
    if _seed_numpy and not (keep_seeded and "numpy" in _seeded):
        _seed_numpy[0](seed % (1 << 32))
    _entropy.restart(seed)


def _next_part():
    # type: () -> None
    """What one test draws, or fails to draw, must not shift the next."""
    streams.TORCH.restart("")
    reseed(SETTINGS["seed"], keep_seeded=True)


def _fresh_seed(library=""):
    # type: (str) -> int
    """In place of the system's entropy. Each library has its own count, as their releases ask more or less often."""
    if not library.startswith(("numpy", "scipy")):
        log.once("drew")
    _entropy.counts[library] += 1
    return streams.checksum(SETTINGS["seed"], _entropy.base, library, _entropy.counts[library])


def _seed_instance(native, generator, a=None, *args, **kwargs):
    # type: (Any, Any, Any, *Any, **Any) -> None
    frame = sites.caller()
    by_user = sites.is_user(frame.f_back if frame.f_code.co_name == "__init__" and frame.f_back else frame)
    native(generator, _fresh_seed() if a is None and by_user else a, *args, **kwargs)


def _python_call(name, native, *args, **kwargs):
    # type: (str, Any, *Any, **Any) -> Any
    library = sites.calling_module()
    if name == "seed":
        return _python_seed(library, *args, **kwargs)
    if library.startswith("torchvision.transforms") and name in TRANSFORM_DRAWS:
        return TRANSFORM_DRAWS[name](*args)
    if library:
        return native(*args, **kwargs)
    aside = name not in NOT_DRAWS and streams.count_draw("random", "random" not in _seeded)
    return getattr(_spare.setdefault("random", random.Random(1)) if aside else _own, name)(*args, **kwargs)


def _python_seed(library, a=None, *args, **kwargs):
    # type: (str, Any, *Any, **Any) -> None
    if a is not None:
        _seeded.add("random")
    seed = _fresh_seed() if a is None else a
    _own.seed(seed, *args, **kwargs)
    _seed_libraries(seed, *args, **kwargs)
    if not library and streams.transforms_follow_random():
        streams.TRANSFORMS.seed(seed)


def _transform_uniform(low=0.0, high=1.0):
    # type: (float, float) -> float
    return float((streams.uniform(streams.TRANSFORMS.source("uniform", 1), 1) * (high - low) + low).astype("f")[0])


TRANSFORM_DRAWS = {
    "random": _transform_uniform,
    "uniform": _transform_uniform,
    "randint": lambda low, high: int(streams.integers(streams.TRANSFORMS.source("integer", 1), 1, low, high + 1)[0]),
}  # type: dict[str, Any]


def _patch_numpy(module):
    # type: (Any) -> None
    _seed_numpy.append(module.seed)
    module.seed(SETTINGS["seed"])
    for name in module.__all__:
        if isinstance(getattr(getattr(module, name), "__self__", None), module.RandomState) and name not in NOT_DRAWS:
            hooks.wrap(module, name, functools.partial(_numpy_draw, name))
    hooks.wrap(module, "seed", _numpy_seed)
    # Where an unseeded RandomState or Generator gets its entropy.
    source = getattr(module, "bit_generator", None) or getattr(module, "_bit_generator", None)
    hooks.wrap(
        source, "randbits", lambda native, bits: 0 if arrays.Private.building else _fresh_seed(sites.calling_module())
    )


def _numpy_draw(name, native, *args, **kwargs):
    # type: (str, Any, *Any, **Any) -> Any
    if streams.count_draw("numpy", "numpy" not in _seeded):
        native = getattr(_spare.setdefault("numpy", arrays.random_state(1)), name)
    return native(*args, **kwargs)


def _numpy_seed(native, seed=None):
    # type: (Any, Any) -> None
    if sites.calling_module().startswith("torch.utils.data"):
        return  # only newer loaders seed numpy; `reseed` has done it for all
    if seed is not None:
        _seeded.add("numpy")
    native(_fresh_seed() if seed is None else seed)
