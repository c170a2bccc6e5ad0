"""Read the `training` flags of the layers that act on them."""

from __future__ import absolute_import

import weakref

MYPY = False
if MYPY:
    from typing import Any

_reads_flag = {}  # type: dict[type, bool]


def sensitive_layers(module):
    # type: (Any) -> list[Any]
    """As weak references. They are sorted by name, so that the order in which they were built does not count."""
    return [weakref.ref(part) for _, part in sorted(module.named_modules(), key=_first) if _is_sensitive(part)]


def flags(layers):
    # type: (list[Any]) -> tuple[bool, ...]
    return tuple(bool(layer().training) for layer in layers if layer() is not None)


def _first(pair):
    # type: (tuple[str, Any]) -> str
    return pair[0]


def _is_sensitive(layer):
    # type: (Any) -> bool
    kind, facts = type(layer), vars(layer)
    if _own_code_reads_flag(kind):
        return True
    bases = " ".join(base.__name__ for base in kind.__mro__ if base.__module__.startswith("torch."))
    if "Dropout" in bases:
        return bool(facts.get("p"))
    if "RNNBase" in bases:
        return bool(facts.get("dropout")) and facts.get("num_layers", 1) > 1
    if "MultiheadAttention" in bases:
        return bool(facts.get("dropout"))
    return "RReLU" in bases or ("Norm" in bases and layer._buffers.get("running_mean") is not None)


def _own_code_reads_flag(kind):
    # type: (type) -> bool
    if kind not in _reads_flag:
        own = [base for base in kind.__mro__ if not base.__module__.startswith("torch.")]
        codes = [getattr(vars(base).get("forward"), "__code__", None) for base in own]
        # Under the era layer an attribute's name may be a constant.
        _reads_flag[kind] = any(code and "training" in code.co_names + code.co_consts for code in codes)
    return _reads_flag[kind]
