"""Pin torch's draws. Each runs natively first, which checks its arguments and shapes its result; then we refill it."""

from __future__ import absolute_import, division

import collections
import functools
import sys
import zlib

from .. import arrays, changes, hooks, log, sites
from ..settings import SETTINGS
from . import generators, origins, streams

MYPY = False
if MYPY:
    from typing import Any, Callable

# Rare draws stay torch's own, each from a seed of ours.
NATIVE = [
    "rrelu",
    "poisson",
    "binomial",
    "_standard_gamma",
    "_sample_dirichlet",
    "log_normal_",
    "cauchy_",
    "geometric_",
]
KEPT_STATES = 4096
_snapshots = collections.OrderedDict()  # type: collections.OrderedDict[int, Any]


def install(torch):
    # type: (Any) -> None
    torch.manual_seed(SETTINGS["seed"])
    for name in NATIVE:
        scriptable(hooks.wrap(torch, name, functools.partial(_seeded, name)), name)
        hooks.wrap(torch.Tensor, name, functools.partial(_seeded, name))
    for name, refill in FUNCTIONS.items():
        scriptable(hooks.wrap(torch, name, functools.partial(_draw, refill)), name)
    # Before 0.4 each dtype has a class of its own.
    for owner in [torch.Tensor] if not changes.running_before("variables-merged") else list(torch._tensor_classes):
        for name, refill in METHODS.items():
            hooks.wrap(owner, name, functools.partial(_draw, refill))
    for owner in [torch] + ([torch.random] if hasattr(torch, "random") else []):
        hooks.wrap(owner, "manual_seed", _manual_seed)
        hooks.wrap(owner, "get_rng_state", _get_state)
        hooks.wrap(owner, "set_rng_state", _set_state)
    hooks.after_import("torch.nn.init", lambda init: hooks.wrap(init, "orthogonal_", _derived))
    hooks.after_import("torch.utils.data.sampler", lambda module: hooks.wrap(module.RandomSampler, "__iter__", _sample))


def scriptable(function, name):
    # type: (Any, str) -> None
    """TorchScript knows torch's functions by identity."""
    jit = getattr(sys.modules["torch"], "jit", None)
    register = getattr(getattr(jit, "_builtins", jit), "_register_builtin", None)
    if function is not None and register is not None:
        register(function, "aten::" + name)


def _draw(refill, native, *args, **kwargs):
    # type: (Callable[..., None], Any, *Any, **Any) -> Any
    result = native(*args, **kwargs)
    # A generator of the program's own is seeded by it, and draws alike on every release.
    if kwargs.get("generator") is None and _has_values(result):
        earlier = streams.TORCH.last
        refill(result, *args, **{name: value for name, value in kwargs.items() if name in PARAMETERS})
        if streams.TORCH.last is not earlier:
            origins.remember(result, streams.TORCH.last)
    return result


def _derived(native, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    """For an initialiser whose values are not in the order of those that it drew."""
    result = native(*args, **kwargs)
    origins.remember(result, streams.TORCH.last)
    return result


def _seeded(name, native, *args, **kwargs):
    # type: (str, Any, *Any, **Any) -> Any
    sys.modules["torch"].default_generator.manual_seed(int(streams.TORCH.source(name, 0).randint(1 << 30)))
    return native(*args, **kwargs)


def _has_values(tensor):
    # type: (Any) -> bool
    if not arrays.is_tensor(tensor) or not tensor.numel() or getattr(tensor, "is_meta", False):
        return False
    return "complex" not in str(getattr(tensor, "dtype", "")) and "Fake" not in type(tensor).__name__


def _fill(tensor, kind, make):
    # type: (Any, str, Callable[[Any, int], Any]) -> None
    size = tensor.numel()
    state = streams.source(kind, size)
    if size <= arrays.CHUNK or not tensor.is_contiguous():
        arrays.write(tensor, _nudged(make(state, size)))
        return
    flat = arrays.bare(tensor).view(-1)
    for start in range(0, size, arrays.CHUNK):
        part = flat[start : start + arrays.CHUNK]
        arrays.write(part, make(state, part.numel()))


def _nudged(values):
    # type: (Any) -> Any
    """A twin starts from draws that are a rounding error off, so that noise shows before any step is taken."""
    if SETTINGS["nudge_draws"] and not log.State.step and values.dtype.kind == "f":
        values[::2] *= 1 - 2e-7
    return values


def _spread(value, result):
    # type: (Any, Any) -> Any
    """A number, or a tensor's values for each element of `result`."""
    if not arrays.is_tensor(value):
        return value
    array, shape = arrays.to_array(value), tuple(result.size())
    return (array if array.size == result.numel() else sys.modules["numpy"].broadcast_to(array, shape)).reshape(-1)


def _uniform(result, _=None, *args, **kwargs):
    # type: (Any, Any, *Any, **Any) -> None
    low = float(args[0] if args else kwargs.get("from", kwargs.get("from_", 0)))
    high = float(args[1] if len(args) > 1 else kwargs.get("to", 1))
    _fill(result, "uniform", lambda state, size: streams.uniform(state, size) * (high - low) + low)


def _normal(result, _=None, mean=0.0, std=1.0):
    # type: (Any, Any, Any, Any) -> None
    mean, std = float(mean), float(std)
    _fill(result, "normal", lambda state, size: state.standard_normal(size) * std + mean)


def _normal_of(result, mean=0.0, std=1.0, *_, **kwargs):
    # type: (Any, Any, Any, *Any, **Any) -> None
    noise = streams.source("normal", result.numel()).standard_normal(result.numel())
    arrays.write(result, noise * _spread(std, result) + _spread(kwargs.get("means", mean), result))


def _exponential(result, _=None, lambd=1.0):
    # type: (Any, Any, float) -> None
    """From the uniform stream, as Gumbel noise is spelt with either."""
    numpy = sys.modules["numpy"]
    _fill(result, "uniform", lambda state, size: -numpy.log(streams.uniform(state, size) + 1e-10) / lambd)


def _bernoulli_in_place(result, _, p=0.5):
    # type: (Any, Any, Any) -> None
    chances = streams.uniform(streams.source("uniform", result.numel()), result.numel())
    arrays.write(result, (chances < _spread(p, result)).astype("uint8"))


def _bernoulli(result, input, p=None):
    # type: (Any, Any, Any) -> None
    _bernoulli_in_place(result, None, input if p is None else p)


def _integers(result, bounds, low, high):
    # type: (Any, list[Any], Any, Any) -> None
    if high is None and bounds:
        high = bounds.pop()
    if high is None:
        high = 2 if "bool" in result.type().lower() else {1: 1 << 7, 2: 1 << 11}.get(result.element_size(), 1 << 24)
    low, high = int(bounds[0] if bounds else low or 0), int(high)
    _fill(result, "integer", lambda state, size: streams.integers(state, size, low, high))


def _random(result, _, *bounds, **kwargs):
    # type: (Any, Any, *Any, **Any) -> None
    _integers(result, [bound for bound in bounds if bound is not None], kwargs.get("from"), kwargs.get("to"))


def _randint(result, *args, **kwargs):
    # type: (Any, *Any, **Any) -> None
    bounds = [value for value in args if not isinstance(value, (list, tuple))]
    _integers(result, bounds, kwargs.get("low"), kwargs.get("high"))


def _randperm(result, *_, **__):
    # type: (Any, *Any, **Any) -> None
    arrays.write(result, streams.source("permutation", result.numel()).permutation(result.numel()))


def _multinomial(result, input, num_samples=1, replacement=False):
    # type: (Any, Any, int, bool) -> None
    numpy = sys.modules["numpy"]
    weights = arrays.to_array(input).astype("float64")
    weights = weights.reshape(-1, weights.shape[-1])
    state = streams.source("multinomial", result.numel())
    if replacement or num_samples == 1:
        totals, chances = weights.cumsum(1), state.random_sample((len(weights), num_samples))
        picks = numpy.array([row.searchsorted(chance * row[-1], "right") for row, chance in zip(totals, chances)])
    else:
        picks = numpy.argsort(-weights / state.standard_exponential(weights.shape), 1, "mergesort")[:, :num_samples]
    arrays.write(result, numpy.ascontiguousarray(picks))


SAMPLES_AT_ONCE = 1 << 16
PARAMETERS = {"from", "from_", "to", "mean", "means", "std", "lambd", "p", "low", "high", "input"}
PARAMETERS |= {"num_samples", "replacement"}
METHODS = {
    "uniform_": _uniform,
    "normal_": _normal,
    "exponential_": _exponential,
    "bernoulli_": _bernoulli_in_place,
    "bernoulli": _bernoulli,
    "random_": _random,
    "multinomial": _multinomial,
}  # type: dict[str, Callable[..., None]]
FUNCTIONS = {
    "rand": lambda result, *_, **__: _uniform(result),
    "rand_like": lambda result, *_, **__: _uniform(result),
    "randn": lambda result, *_, **__: _normal(result),
    "randn_like": lambda result, *_, **__: _normal(result),
    "randint": _randint,
    "randint_like": lambda result, *args, **kwargs: _randint(result, *args[1:], **kwargs),
    "randperm": _randperm,
    "normal": _normal_of,
    "bernoulli": _bernoulli,
    "multinomial": _multinomial,
}  # type: dict[str, Callable[..., None]]


def _sample(native, sampler):
    # type: (Any, Any) -> Any
    size = len(sampler.data_source)
    if getattr(sampler, "generator", None) is not None or not size:
        return native(sampler)
    if not SETTINGS["legacy"]:
        # Today's sampler does this, and so fails where tensors are made on a GPU by default.
        sys.modules["torch"].randperm(1, generator=sys.modules["torch"].Generator())
    wanted, order = len(sampler) if hasattr(sampler, "num_samples") else size, []  # type: tuple[int, list[int]]
    if getattr(sampler, "replacement", False):
        return _with_replacement(wanted, size)
    while len(order) < wanted:
        order += streams.TORCH.source("permutation", size).permutation(size).tolist()
    return iter(order[:wanted])


def _with_replacement(wanted, size):
    # type: (int, int) -> Any
    """In blocks, as programs ask for billions to make a loader endless."""
    while wanted > 0:
        count = min(wanted, SAMPLES_AT_ONCE)
        wanted -= count
        for index in streams.integers(streams.TORCH.source("integer", count), count, 0, size).tolist():
            yield index


def _manual_seed(native, seed):
    # type: (Any, Any) -> Any
    result = native(seed)
    streams.TORCH.restart(int(seed))
    if sites.calling_module().startswith("torch.utils.data"):
        # A loader worker starts. Old releases leave some of its generators as they were in the parent.
        log.State.muted = True
        generators.reseed(int(seed))
        streams.TRANSFORMS.worker = int(seed)
        streams.TRANSFORMS.seed(seed)
    elif not streams.transforms_follow_random():
        streams.TRANSFORMS.seed(seed)
    return result


def _fingerprint(state):
    # type: (Any) -> int
    return zlib.crc32(arrays.to_array(state).tobytes())


def _get_state(native):
    # type: (Any) -> Any
    """The native state serves as a name for ours. One native draw makes it a new name, as masks make none."""
    sys.modules["torch"].FloatTensor(1).uniform_(generator=sys.modules["torch"].default_generator)
    state = native()
    _snapshots[_fingerprint(state)] = streams.TORCH.base, streams.TORCH.counts.copy()
    if len(_snapshots) > KEPT_STATES:
        _snapshots.popitem(last=False)
    return state


def _set_state(native, new_state):
    # type: (Any, Any) -> None
    native(new_state)
    if _fingerprint(new_state) in _snapshots:
        base, counts = _snapshots[_fingerprint(new_state)]
        streams.TORCH.base, streams.TORCH.counts = base, counts.copy()
