"""Record each scheduler's arguments and the rates that it would go on to set: a short run reaches few of them."""

from __future__ import absolute_import

import os
import sys
import warnings

from .. import sites
from . import sketch
from .identity import ByIdentity

MYPY = False
if MYPY:
    from typing import Any

FORECAST_STEPS = 1000
ARGUMENTS = ["step_size", "milestones", "gamma", "T_max", "eta_min", "T_0", "T_mult", "factor", "patience"]
ARGUMENTS += ["threshold", "threshold_mode", "cooldown", "min_lrs", "mode", "max_lrs", "total_size", "step_ratio"]
ARGUMENTS += ["total_steps", "total_iters", "start_factor", "end_factor", "power", "_milestones", "best"]

_built_at = ByIdentity()
_latest = {}  # type: dict[tuple[str, int], dict[str, Any]]
_bases = []  # type: list[type]


def install(torch):
    # type: (Any) -> None
    """Every scheduler passes through `__new__`, whichever constructors it skips."""
    module = __import__("torch.optim.lr_scheduler").optim.lr_scheduler
    for name in ("LRScheduler", "_LRScheduler", "ReduceLROnPlateau"):
        base = vars(module).get(name)
        if base is not None and not issubclass(base, tuple(_bases)):
            base.__new__ = staticmethod(_new)
            _bases.append(base)


def _new(kind, *_, **__):
    # type: (type, *Any, **Any) -> Any
    scheduler = object.__new__(kind)  # type: Any
    _built_at.set(scheduler, sites.user_site())
    return scheduler


def note_step(optimizer, key):
    # type: (Any, str) -> None
    """Keep the schedulers as they are at a step, the one moment at which both sides must stand at the same place."""
    own = [item for item in _built_at.items() if _groups(vars(item[0]).get("optimizer")) is optimizer.param_groups]
    inner = {id(part) for scheduler, _ in own for part in _inner(scheduler)}
    for number, (scheduler, site) in enumerate(item for item in own if id(item[0]) not in inner):
        copy, last = _copy(scheduler, _Rates(optimizer)), _latest.get((key, number))
        moves = last["moves"] + (_position(last["copy"]) != _position(copy)) if last else 0
        acted = bool(last and (last["acted"] or _rates(last["copy"]) != _rates(copy)))
        _latest[key, number] = {"copy": copy, "live": scheduler, "moves": moves, "acted": acted, "site": site}


def take():
    # type: () -> list[dict[str, Any]]
    """The fields of one event for each scheduler."""
    events = []
    for key, last in sorted(_latest.items()):
        copy, live = last.pop("copy"), last.pop("live")
        facts = dict(_standing(copy), name=type(copy).__name__, optimizer=key[0], end=_standing(live))
        events.append(dict(last, key=key, rates=_forecast(copy), **facts))
    _latest.clear()
    return events


def _standing(scheduler):
    # type: (Any) -> dict[str, Any]
    return {"position": _position(scheduler), "settings": _arguments(scheduler)}


def _rates(scheduler):
    # type: (Any) -> list[Any]
    return [group.get("lr") for group in scheduler.optimizer.param_groups]


class _Rates(object):
    """Stands in for an optimizer, so that a forecast leaves the real one alone."""

    def __init__(self, optimizer):
        # type: (Any) -> None
        groups = [dict(group, params=[]) for group in optimizer.param_groups]  # type: list[dict[str, Any]]
        self.param_groups = [{name: _plain(value) for name, value in group.items()} for group in groups]
        self.defaults, self._step_count = getattr(optimizer, "defaults", {}), 1

    def step(self):
        # type: () -> None
        """Schedulers look at it."""


def _plain(value):
    # type: (Any) -> Any
    return float(value) if hasattr(value, "numel") and sketch.is_number(value) else value


def _groups(optimizer):
    # type: (Any) -> Any
    return getattr(optimizer, "param_groups", None)


def _position(scheduler):
    # type: (Any) -> Any
    position = vars(scheduler).get("last_epoch")
    return float(position) if position is not None and sketch.is_number(position) else None


def _inner(scheduler):
    # type: (Any) -> list[Any]
    lists = [value if type(value) in (list, tuple) else [value] for value in vars(scheduler).values()]
    return [part for parts in lists for part in parts[:20] if isinstance(part, tuple(_bases))]


def _copy(value, rates, depth=0):
    # type: (Any, _Rates, int) -> Any
    if type(value) is list or (type(value) is tuple and depth < 4):
        return type(value)(_copy(part, rates, depth + 1) for part in value) if len(value) <= 20 else value[:]
    if not isinstance(value, tuple(_bases)) or depth > 4:
        return value
    copy = object.__new__(type(value))  # type: Any
    vars(copy).update((name, _copy(part, rates, depth + 1)) for name, part in vars(value).items())
    copy.optimizer = rates
    return copy


def _arguments(scheduler):
    # type: (Any) -> dict[str, Any]
    found = {}  # type: dict[str, Any]
    for name in ARGUMENTS:
        value = vars(scheduler).get(name)  # type: Any
        value = list(value.elements()) if hasattr(value, "elements") else value
        if isinstance(value, str):
            found[name] = value
        elif sketch.is_number(value):
            found[name] = float(value)
        elif hasattr(value, "__len__") and all(map(sketch.is_number, value)):
            found[name.lstrip("_")] = sorted(float(part) for part in value)
    return found


def _forecast(scheduler):
    # type: (Any) -> list[list[float]]
    """The groups' rates now and after each further step. Empty if a metric or the program itself sets them."""
    groups, rates = scheduler.optimizer.param_groups, []  # type: tuple[Any, list[list[float]]]
    shown = sys.stdout
    try:
        with warnings.catch_warnings(), open(os.devnull, "w") as sys.stdout:
            warnings.simplefilter("ignore")
            now = [float(group["lr"]) for group in groups]
            if now == [float(rate) for rate in vars(scheduler).get("_last_lr", now)]:
                rates.append(now)
            while 0 < len(rates) <= FORECAST_STEPS:
                scheduler.step()
                rates.append([float(group["lr"]) for group in groups])
    except Exception:  # the schedule has ended, or it needs a metric
        pass
    finally:
        sys.stdout = shown
    return rates if len(rates) > 1 else []
