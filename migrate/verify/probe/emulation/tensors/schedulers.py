"""Learning-rate schedulers: where they started, and whether they worked from the base rate or from the current one."""

from typing import Any
from weakref import WeakSet

from torch.optim import lr_scheduler as schedulers
from torch.optim.lr_scheduler import LRScheduler, ReduceLROnPlateau

from .. import release
from ..registry import Function, patched, restored
from ..release import before

_WITH_CLOSED_FORM = (schedulers.StepLR, schedulers.MultiStepLR, schedulers.ExponentialLR, schedulers.CosineAnnealingLR)
_ALL = [kind for kind in vars(schedulers).values() if isinstance(kind, type) and issubclass(kind, LRScheduler)]
_verbose: WeakSet[Any] = WeakSet()
"""Not an attribute, which would be saved with the scheduler's state."""

restored("scheduler-base-public", "torch.optim.lr_scheduler._LRScheduler")(LRScheduler)


@patched("scheduler-chainable", "_initial_step", LRScheduler)
def _start(today: Function, scheduler: Any) -> None:
    """At first, the constructor's own step did not count."""
    last = scheduler.last_epoch
    scheduler._step_count, scheduler._is_initial = 0, True
    scheduler.step(last + 1 if before("scheduler-first-step") else max(last, 0))
    scheduler._is_initial = False
    if before("scheduler-first-step"):
        scheduler.last_epoch = last


@patched("scheduler-chainable", "step", LRScheduler)
def _step(today: Function, scheduler: Any, epoch: Any = None) -> None:
    scheduler.last_epoch = scheduler.last_epoch + 1 if epoch is None else epoch
    scheduler._step_count = getattr(scheduler, "_step_count", 0) + 1
    scheduler._get_lr_called_within_step = True
    for group, rate in zip(scheduler.optimizer.param_groups, scheduler.get_lr()):
        group["lr"] = rate
    scheduler._get_lr_called_within_step = False
    scheduler._last_lr = [group["lr"] for group in scheduler.optimizer.param_groups]


if before("scheduler-recursive") or not before("scheduler-closed-form"):
    patched("scheduler-chainable", "get_lr", *_WITH_CLOSED_FORM)(
        lambda today, scheduler: scheduler._get_closed_form_lr()
    )


@patched(
    "scheduler-verbose-removed",
    "__init__",
    *(kind for kind in _ALL if kind is not ReduceLROnPlateau and "__init__" in vars(kind)),
    since="scheduler-verbose-added",
)
def _drop_verbose(today: Function, scheduler: Any, *args: Any, verbose: Any = False, **kwargs: Any) -> None:
    if verbose is True:
        release.note("This scheduler printed its rates then, which is not emulated")
    arguments = today.__code__.co_argcount - 1
    today(scheduler, *args[:arguments] if len(args) == arguments + 1 else args, **kwargs)


@patched("scheduler-verbose-removed", "__init__", ReduceLROnPlateau)
def _plateau(today: Function, scheduler: Any, *args: Any, **kwargs: Any) -> None:
    position = 4 if before("scheduler-verbose-added") else 9
    verbose = args[position] if len(args) > position else kwargs.pop("verbose", False)
    today(scheduler, *args[:position], *args[position + 1 :], **kwargs)
    if verbose:
        _verbose.add(scheduler)


@patched("scheduler-verbose-removed", "_reduce_lr", ReduceLROnPlateau)
def _announce(today: Function, scheduler: Any, epoch: int) -> None:
    rates = [group["lr"] for group in scheduler.optimizer.param_groups]
    today(scheduler, epoch)
    for index, (rate, group) in enumerate(zip(rates, scheduler.optimizer.param_groups)):
        if scheduler in _verbose and group["lr"] != rate:
            print(f"Epoch {epoch:5d}: reducing learning rate of group {index} to {group['lr']:.4e}.")


if before("scheduler-verbose-removed"):
    LRScheduler.verbose = False
    LRScheduler.print_lr = lambda scheduler, *args, **kwargs: None

if before("plateau-is-better"):
    ReduceLROnPlateau.is_better = lambda scheduler, value, best: scheduler._is_better(value, best)


@patched(
    "scheduler-resumes-in-place",
    "get_lr",
    schedulers.ExponentialLR,
    schedulers.CosineAnnealingLR,
    schedulers.MultiplicativeLR,
    schedulers.LinearLR,
    schedulers.PolynomialLR,
)
def _step_on_resuming(today: Function, scheduler: Any) -> Any:
    """Given `last_epoch`, the constructor moved the rate on by one more step."""
    scheduler._is_initial = scheduler.last_epoch == 0
    return today(scheduler)


@patched("cosine-resumes-from-base", "get_lr", schedulers.CosineAnnealingLR)
def _from_current_rate(today: Function, scheduler: Any) -> Any:
    count, scheduler._step_count = scheduler._step_count, 2
    rates = today(scheduler)
    scheduler._step_count = count
    return rates


@patched("plateau-counts-from-zero", "__init__", ReduceLROnPlateau)
def _from_minus_one(today: Function, scheduler: Any, *args: Any, **kwargs: Any) -> None:
    today(scheduler, *args, **kwargs)
    scheduler.last_epoch = -1
