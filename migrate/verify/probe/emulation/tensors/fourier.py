"""Fourier transforms from before complex dtypes: a last dimension of two held the real and imaginary parts."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, fft

from ..registry import Function, changed, restored
from .spellings import both


def _options(signal_ndim: int, normalized: bool) -> dict[str, Any]:
    return {"dim": tuple(range(-signal_ndim, 0)), "norm": "ortho" if normalized else "backward"}


def _complex(pairs: Tensor) -> Tensor:
    return torch.complex(pairs[..., 0], pairs[..., 1])


def _pairs(values: Tensor) -> Tensor:
    return torch.view_as_real(values.resolve_conj()).contiguous()


@restored("fft-module", "torch.fft.__call__", "torch.Tensor.fft")
def _fft(input: Tensor, signal_ndim: int, normalized: bool = False) -> Tensor:
    return _pairs(fft.fftn(_complex(input), **_options(signal_ndim, normalized)))


@restored("fft-module", *both("ifft"))
def _ifft(input: Tensor, signal_ndim: int, normalized: bool = False) -> Tensor:
    return _pairs(fft.ifftn(_complex(input), **_options(signal_ndim, normalized)))


@restored("fft-module", *both("rfft"))
def _rfft(input: Tensor, signal_ndim: int, normalized: bool = False, onesided: bool = True) -> Tensor:
    return _pairs((fft.rfftn if onesided else fft.fftn)(input, **_options(signal_ndim, normalized)))


@restored("fft-module", *both("irfft"))
def _irfft(
    input: Tensor, signal_ndim: int, normalized: bool = False, onesided: bool = True, signal_sizes: Sequence[int] = ()
) -> Tensor:
    """Without sizes, the length was taken to be odd."""
    values = _complex(input)
    *sizes, last = values.shape[-signal_ndim:]
    sizes = list(signal_sizes or (*sizes, 2 * last - 1 if onesided else last))
    return fft.irfftn(values, s=sizes, **_options(signal_ndim, normalized))


@changed("stft-complex", *both("stft"))
def _stft(today: Function, *args: Any, return_complex: bool | None = None, **kwargs: Any) -> Tensor:
    result = today(*args, return_complex=True, **kwargs)
    return result if return_complex or (return_complex is None and args[0].is_complex()) else _pairs(result)


@changed("stft-complex", *both("istft"))
def _istft(today: Function, input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    return today(input if input.is_complex() else _complex(input), *args, **kwargs)
