"""Orders that torch never promised. The setting `other_order` changes them, which shows whether they matter."""

from typing import Any

import torch
from torch import Tensor

from ...settings import SETTINGS
from ..tensors.spellings import both
from .watch import Met, Test, watch, watch_subjects

SHORTEST_UNSTABLE_SORT = 12


def _next_equal(rows: Tensor) -> Tensor:
    """For each position, the next one in its row that holds the same value. After the last comes the first."""
    values, order = rows.contiguous().sort(stable=True)
    start, end = (torch.searchsorted(values, values, right=right) for right in (False, True))
    place = torch.arange(rows.size(-1)).expand_as(order)
    following = torch.where(values != values, place, torch.where(place + 1 < end, place + 1, start))
    return torch.empty_like(order).scatter_(-1, order, order.gather(-1, following))


def _names_one_of_several(position: int, shortest: int = 2) -> Test:
    """Whether a value that an index was given for stands more than once in its row."""

    def test(call: Met) -> bool:
        tensor, dim = call.first.detach(), call.argument(position, "dim", -1)
        if not tensor.dim() or tensor.size(dim) < shortest:
            return False
        given = (call.result[1] if isinstance(call.result, tuple) else call.result).data
        given = (given if given.dim() == tensor.dim() else given.unsqueeze(dim)).transpose(dim, -1)
        other = _next_equal((tensor.byte() if tensor.dtype is torch.bool else tensor).transpose(dim, -1)).gather(
            -1, given
        )
        tied = not torch.equal(given, other)
        if SETTINGS["other_order"]:
            given.copy_(other)  # where they lie, so that the backward pass follows
        return tied

    return test


def _is_unsorted(call: Met) -> Any:
    values, *inverse = call.result if isinstance(call.result, tuple) else (call.result,)
    if call.argument(1, "sorted") or values.numel() < 2:
        return False
    if SETTINGS["other_order"]:
        dim = call.argument(3, "dim") or 0
        values.data.copy_(values.flip(dim))
        for places in inverse[:1]:
            places.copy_(values.size(dim) - 1 - places)
    return True


watch("topk-tie-order", _names_one_of_several(2), *both("topk"))
watch("sort-tie-order", _names_one_of_several(1, SHORTEST_UNSTABLE_SORT), *both("sort", "argsort"))
watch_subjects("order-statistic-ties", lambda call: isinstance(call.result, tuple) and _names_one_of_several(1)(call))
watch("unique-sorted", _is_unsorted, *both("unique"))
