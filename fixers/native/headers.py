"""The headers that torch no longer has, and those that a port needs in their place."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping

from fixers.findings import Remark, Splice
from fixers.native.calls import CONTEXT
from fixers.native.code import INCLUDE, is_conditional
from fixers.releases.headers import removed_headers
from fixers.syntax.base import File

_SUCCESSORS = {
    "THCAtomics.cuh": "ATen/cuda/Atomic.cuh",
    "THCDeviceUtils.cuh": "ATen/cuda/DeviceUtils.cuh",
    "THCAsmUtils.cuh": "ATen/cuda/AsmUtils.cuh",
    "ATen/CUDAGeneratorImpl.h": "ATen/cuda/CUDAGeneratorImpl.h",
    "ATen/cuda/CUDAStream.h": "c10/cuda/CUDAStream.h",
    "ATen/cuda/CUDAGuard.h": "c10/cuda/CUDAGuard.h",
}
_OF_TH = re.compile(r"THC?/.*|THC?\.h|THC(General|Tensor|Atomics|DeviceUtils|Numerics|Blas)\w*\.(h|cuh)")
_BRINGS_THE_ERRORS = re.compile(r"torch/(extension|torch|all|script)\.h|ATen/(ATen|cuda/CUDAContext)\.h")


def is_of_th(header: str) -> bool:
    return bool(_OF_TH.fullmatch(header))


def own_headers(path: str, codes: Mapping[str, str]) -> dict[str, str]:
    """The project's files that this one includes, directly or not, by how they are spelt."""
    found: dict[str, str] = {}
    waiting = [path]
    while waiting:
        for header in {each["header"] for each in INCLUDE.finditer(codes[waiting.pop()])} - found.keys():
            ending = "/" + header.rpartition("./")[2]
            if other := next((each for each in codes if f"/{each}".endswith(ending)), None):
                found[header] = other
                waiting.append(other)
    return found


def ported_includes(path: str, code: str, text: str, needed: Collection[str], own: Collection[str]) -> Iterator[Remark]:
    """Each old header gives way to its successor, and the `needed` ones follow the first of torch's headers."""
    file, includes = File(path, text), list(INCLUDE.finditer(code))
    sure = [found for found in includes if not is_conditional(code, found.start())]
    present = {found["header"] for found in sure}
    for found in (each for each in includes if each["header"] not in own):
        old = found["header"]
        new = _SUCCESSORS.get(old) or _SUCCESSORS.get(posixpath.basename(old))
        if is_of_th(old) and not new:
            new = CONTEXT if old.startswith("THC") else "ATen/ATen.h"
        if not new:
            if old in removed_headers():
                yield Remark("todo", f"torch no longer has {old}. Find where its names went.", path, found.start())
        elif new in present or (new == "ATen/ATen.h" and any(map(_BRINGS_THE_ERRORS.fullmatch, present))):
            line = Splice(found.start(), file.next_line_start(found.end()), "")
            yield Remark("fixed", f"{old} is obsolete.", path, found.start(), [line])
        else:
            present |= {new} if found in sure else set()
            splice = Splice(found.start("header") - 1, found.end(), f"<{new}>")
            yield Remark("fixed", f"{old} is obsolete. Include {new}.", path, found.start(), [splice])
    if any(map(_BRINGS_THE_ERRORS.fullmatch, present)):
        present.add("c10/util/Exception.h")
    if missing := sorted(set(needed) - present):
        of_torch = (found for found in includes if re.match(r"(TH|THC|ATen|c10|torch)\b", found["header"]))
        anchor = next((found for found in of_torch if found in sure or is_of_th(found["header"])), None)
        at = file.next_line_start(anchor.end()) if anchor else sure[0].start() if sure else 0
        lines = "".join(f"#include <{header}>{file.newline_at(at)}" for header in missing)
        yield Remark("fixed", f"The new names need {' and '.join(missing)}.", path, at, [Splice(at, at, lines)])
