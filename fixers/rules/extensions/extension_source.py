import re
from collections.abc import Collection, Iterator, Mapping

from fixers.bases.file_rule import FileRule, PortedCode
from fixers.findings import Remark, Splice
from fixers.native.calls import respellings
from fixers.native.code import INCLUDE, NATIVE, live_code, without_line
from fixers.native.headers import is_of_th, own_headers, ported_includes
from fixers.syntax.base import File

_USES_TORCH = re.compile(r"""\b(at|torch|c10)::|[<"](ATen|torch|c10|THC?)[/.]|\bAT_[A-Z]+|\bTHC(uda|Ceil|State)""")
_DEFINED = re.compile(r"#\s*define\s+(\w+)|\b(?:void|int|long|T|auto|struct|class)[ \t*]+(TH\w+)\s*[({]")
_C_INTERFACE = re.compile(r"\bTH(?:Cuda)?(?:Float|Double|Long|Int|Byte|Half)?Tensor\s*\*")
_STATE = re.compile(r"(?m)^[ \t]*(?:extern\s+|static\s+)?THCState\s*\*\s*(\w+)\s*(?:=\s*at::globalContext\(\)[^;]*)?;")
_LEFT = {
    r"TH\w*Blas_\w+": "Use at::mm, at::addmm or at::bmm, or cuBLAS with at::cuda::getCurrentCUDABlasHandle().",
    r"TH(?:Error|ArgCheck|AssertMsg)": "TORCH_CHECK joins its arguments, and takes no format.",
    r"THCState": "Nothing needs it any more. Remove it with its last use.",
    r"TH(?:C?[A-Z][a-z]|C_|NN_|_TENSOR|_CONCAT)\w*": "Write it with ATen.",
    r"(?:at|torch)::(?:CPU|CUDA|getType)(?=\s*\()|at::Type\b|(?<=type\(\)\.)(?:tensor|zeros|ones|tensorFromBlob)\b": (
        "Make tensors with at::empty or at::zeros, and TensorOptions."
    ),
    r"at::(?:CUDA|CPU)Generator\b": "Look for its successor in ATen.",
}


class ExtensionSource(FileRule):
    """Port the mechanical part of a C++ or CUDA extension.

    TH and THC are gone with their headers and helpers, `AT_CHECK` is `TORCH_CHECK`, and a dispatch takes a scalar type.
    Each old name that has no direct successor gets one to-do for each file. Code for TH's C interface gets one in all.
    """

    name = "extension-source"
    files = NATIVE
    example_files = ("ops.cpp", "setup.py")
    before = """
        AT_CHECK(x.type().is_cuda(), "x must be on a GPU");
        AT_DISPATCH_FLOATING_TYPES(x.type(), "run", [&] { run(x.data<scalar_t>()); });
    """
    after = """
        TORCH_CHECK(x.is_cuda(), "x must be on a GPU");
        AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "run", [&] { run(x.data_ptr<scalar_t>()); });
    """

    def examine(self, texts: Mapping[str, str], port: PortedCode) -> Iterator[Remark]:
        codes = {path: live_code(text) for path, text in texts.items()}
        # A macro that stands in for an old name is often under a test of whether torch has it, which is not live.
        defined = {
            path: {a or b for a, b in _DEFINED.findall(re.sub("//.*", "", text))} for path, text in texts.items()
        }
        had_th = any(is_of_th(found["header"]) for code in codes.values() for found in INCLUDE.finditer(code))
        for path, code in codes.items():
            if had_th and (found := _C_INTERFACE.search(code)):
                message = "This is written for TH's C interface, which is gone. Write it anew with at::Tensor."
                yield Remark("todo", message, path, found.start())
            elif _USES_TORCH.search(code):
                headers = own_headers(path, codes)
                own = defined[path].union(headers, *(defined[each] for each in headers.values()))
                yield from _ported(path, code, texts[path], own)


def _ported(path: str, code: str, text: str, own: Collection[str]) -> Iterator[Remark]:
    found = list(respellings(code, text, own))
    left = list(INCLUDE.sub(lambda it: " " * len(it[0]), code))
    for old, new, splices, _ in found:
        yield Remark("fixed", f"{' '.join(old.split())} is now {new}.", path, splices[0].start, splices)
        for start, end, _ in splices:
            left[start:end] = " " * (end - start)
    yield from ported_includes(path, code, text, {each.header for each in found} - {""}, own)
    code, file = "".join(left), File(path, text)
    unstated = _STATE.sub(lambda it: " " * len(it[0]), code)
    for state in _STATE.finditer(code):
        if not re.search(rf"(?<![\w.>]){state[1]}\b", unstated):
            alone = not code[state.end() : file.line_end(state.end())].strip()
            splice = without_line(text, state.start()) if alone else Splice(*state.span(), "")
            yield Remark("fixed", "THCState is gone, and nothing needs it.", path, state.start(), [splice])
            code = code[: state.start()] + " " * len(state[0]) + code[state.end() :]
    yield from _left(path, code, own)


def _left(path: str, code: str, own: Collection[str]) -> Iterator[Remark]:
    said = set(own)
    for pattern, cure in _LEFT.items():
        for found in re.finditer(rf"\b(?:{pattern})\b", code):
            if found[0] not in said:
                said.add(found[0])
                yield Remark("todo", f"{found[0]} is gone. {cure}", path, found.start())
    for name in re.findall(r"\b(\w+)\s*=[^;=]*\btype\(\)\s*;", code):
        if dispatch := re.search(rf"\bAT_DISPATCH_\w+\s*\(\s*{name}\s*,", code):
            yield Remark("todo", f"A dispatch takes scalar_type(), and {name} holds type().", path, dispatch.start())
