"""Record which parameters each `load_state_dict` gave new values."""

from __future__ import absolute_import

from .. import hooks, log, sites

MYPY = False
if MYPY:
    from typing import Any


def install(torch):
    # type: (Any) -> None
    hooks.wrap(torch.nn.Module, "load_state_dict", _load)


def _load(native, module, *args, **kwargs):
    # type: (Any, Any, *Any, **Any) -> Any
    before = _sums(module)
    result = native(module, *args, **kwargs)
    after = _sums(module)
    if len(before) == len(after) and not log.State.muted:
        parameters = [(name, size, total, total != old[2]) for old, (name, size, total) in zip(before, after)]
        log.emit("loaded", parameters=parameters, site=sites.user_site())
    return result


def _sums(module):
    # type: (Any) -> list[tuple[str, int, float]]
    try:
        return [(name, each.numel(), float(each.data.float().norm())) for name, each in module.named_parameters()]
    except (RuntimeError, ValueError):  # a lazy layer has no values yet
        return []
