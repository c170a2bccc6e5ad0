"""Today's spelling of the names and calls that an extension took from TH, THC and early ATen."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from fixers.findings import Splice
from fixers.native.code import arguments_at

CONTEXT = "ATen/cuda/CUDAContext.h"
_ALLOCATOR = "c10/cuda/CUDACachingAllocator.h"
_ERRORS = "c10/util/Exception.h"


class Successor(NamedTuple):
    name: str
    header: str = ""
    arity: int | None = None
    """How many arguments the old call must have, if that matters."""
    unused: int | None = None
    """The argument that goes."""
    first: str = ""
    """An argument that comes."""


_SUCCESSORS = {
    "AT_CHECK": Successor("TORCH_CHECK"),
    "AT_WARN": Successor("TORCH_WARN"),
    "THArgCheck": Successor("TORCH_CHECK", _ERRORS, 3, 1),
    "THAssert": Successor("TORCH_INTERNAL_ASSERT", _ERRORS),
    "THError": Successor("TORCH_CHECK", _ERRORS, 1, first="false, "),
    "THCCeilDiv": Successor("at::ceil_div", "ATen/ceil_div.h"),
    "THCRoundUp": Successor("at::round_up", "ATen/ceil_div.h"),
    "THCudaCheck": Successor("C10_CUDA_CHECK", "c10/cuda/CUDAException.h"),
    "THCudaCheckWarn": Successor("C10_CUDA_CHECK_WARN", "c10/cuda/CUDAException.h"),
    "THCublasCheck": Successor("TORCH_CUDABLAS_CHECK", "ATen/cuda/Exceptions.h"),
    "THCudaMalloc": Successor("c10::cuda::CUDACachingAllocator::raw_alloc", _ALLOCATOR, 2, 0),
    "THCudaFree": Successor("c10::cuda::CUDACachingAllocator::raw_delete", _ALLOCATOR, 2, 0),
    "THCState_getCurrentStream": Successor("at::cuda::getCurrentCUDAStream", CONTEXT, 1, 0),
    "THCState_getCurrentBlasHandle": Successor("at::cuda::getCurrentCUDABlasHandle", CONTEXT, 1, 0),
    "THCState_getCurrentDeviceProperties": Successor("at::cuda::getCurrentDeviceProperties", CONTEXT, 1, 0),
    "at::globalContext().getCurrentCUDAStream": Successor("at::cuda::getCurrentCUDAStream", CONTEXT),
    "at::globalContext().getCurrentDeviceProperties": Successor("at::cuda::getCurrentDeviceProperties", CONTEXT),
}
_CALL = re.compile(rf"(?<![\w.:])({'|'.join(map(re.escape, _SUCCESSORS))})\s*(?:<[\w \t:]+>\s*)?\(")
_TYPE = r"(?<!device\(\))(?<!device)(?:\.|->)\s*(type\s*\(\s*\)"
_SPELLINGS = {
    rf"{_TYPE}\s*\.\s*is_cuda)\b": "is_cuda",
    rf"{_TYPE}\s*\.\s*is_sparse)\b": "is_sparse",
    rf"{_TYPE}\s*\.\s*scalarType)\b": "scalar_type",
    r"(?:\.|->)\s*(?:template\s+)?(data)\s*<[^;(){}]+>\s*\(\s*\)": "data_ptr",
    r"\b(?:at|torch|c10)::(IntList)\b": "IntArrayRef",
}
_OTHER_TENSORS = re.compile(r"\b(caffe2?|paddle|tensorflow|mxnet)\b|[*&]\s*data\s*\(\s*\)\s*(const\s*)?\{")
_FACTORY = re.compile(r"\b(?:at|torch)::(?:zeros|ones|empty|full|randn?|arange|eye)\s*\(")
_ENDS_IN_TYPE = re.compile(rf"{_TYPE})$")


class Respelling(NamedTuple):
    old: str
    new: str
    splices: list[Splice]
    header: str = ""


def respellings(code: str, text: str, own: Collection[str]) -> Iterator[Respelling]:
    """`own` are the names that the project defines itself."""
    for call in (call for call in _CALL.finditer(code) if call[1] not in own):
        successor, arguments = _SUCCESSORS[call[1]], arguments_at(code, call.end() - 1)
        if successor.arity in (None, len(arguments)):
            splices = [Splice(*call.span(1), successor.name), Splice(call.end(), call.end(), successor.first)]
            if (index := successor.unused) is not None:
                following = arguments[index + 1 :]
                splices.append(Splice(arguments[index][0], following[0][0] if following else arguments[index][1], ""))
            yield Respelling(call[1], successor.name, splices, successor.header)
    for pattern, new in _SPELLINGS.items():
        for found in () if new == "data_ptr" and _OTHER_TENSORS.search(code) else re.finditer(pattern, code):
            yield Respelling(found[1], new, [Splice(*found.span(1), new)])
    yield from _types(code, text)


def _types(code: str, text: str) -> Iterator[Respelling]:
    """`type()` is also a method of devices and of OpenCV's images, so only its place shows that it is a tensor's."""
    for call in re.finditer(r"\bAT_DISPATCH_(?!CASE)\w+\s*\(", code):
        for argument in arguments_at(code, call.end() - 1)[:6]:
            if found := _ENDS_IN_TYPE.search(code, *argument):
                yield Respelling("type()", "scalar_type()", [Splice(*found.span(1), "scalar_type()")])
    for call in _FACTORY.finditer(code):
        arguments = arguments_at(code, call.end() - 1)
        if arguments[1:] and (found := _ENDS_IN_TYPE.search(code, *arguments[-1])):
            yield Respelling("type()", "options()", [Splice(*found.span(1), "options()")])
        elif arguments[1:] and (found := _ENDS_IN_TYPE.search(code, *arguments[0])):
            start, end = arguments[0][0], arguments[-1][1]
            last = Splice(end, end, f", {text[start : found.start(1)]}options()")
            yield Respelling("type()", "options(), as the last argument", [Splice(start, arguments[1][0], ""), last])
