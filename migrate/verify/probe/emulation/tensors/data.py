"""Data sets, samplers and loaders."""

from typing import Any

import torch
from torch.utils.data import Sampler, TensorDataset
from torch.utils.data._utils.collate import default_collate_fn_map
from torch.utils.data.dataloader import _BaseDataLoaderIter

from ..dispatch import getitem
from ..registry import Function, patched
from ..release import before

if before(1, 13):
    _BaseDataLoaderIter.next = lambda batches: next(batches)

if before(2, 3):
    Sampler.__init__ = lambda sampler, data_source=None: None

if before(1, 2):
    _BOOLS = torch.int64 if before(1, 1) else torch.uint8
    default_collate_fn_map[bool] = lambda batch, collate_fn_map=None: torch.tensor(batch, dtype=_BOOLS)

if before(0, 4):
    TensorDataset.data_tensor = property(lambda dataset: dataset.tensors[0])
    TensorDataset.target_tensor = property(lambda dataset: dataset.tensors[1])


@patched((0, 4), "__init__", TensorDataset)
def _two_tensors(today: Function, dataset: TensorDataset, *tensors: Any, **named: Any) -> None:
    today(dataset, *tensors, *(named[name] for name in ("data_tensor", "target_tensor") if name in named))


@patched((0, 4), "__getitem__", TensorDataset)
def _numbers_from_vectors(today: Function, dataset: TensorDataset, index: Any) -> tuple[Any, ...]:
    """A loader then makes doubles of the floats, and longs of the integers."""
    return tuple(getitem(tensor, index) for tensor in dataset.tensors)
