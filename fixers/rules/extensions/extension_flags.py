import re
from collections.abc import Iterator, Mapping

from fixers.bases.file_rule import FileRule, PortedCode
from fixers.findings import Remark, Splice
from fixers.releases.builds import cxx_standard, oldest_gpu
from fixers.requirements.commands import is_comment

_BUILDS_WITH_TORCH = re.compile(r"\bcpp_extension\b|find_package\(\s*Torch\b|torch/(lib/)?include")
_STANDARD = re.compile(r"(?:-std[= ]|/std:)(?:c|gnu)\+\+(\w\w)\b|(?:(?:CXX|CUDA)_STANDARD[ \t=]+|cxx_std_)(\d\d)\b")
_DRAFTS = {"98": 0, "0x": 11, "1y": 14, "1z": 17}
_GPU = re.compile(r"\b(?:compute|sm)_(\d\d+)")


class ExtensionFlags(FileRule):
    """Build an extension with the C++ standard that torch's headers need, and report GPUs that nvcc has dropped.

    A `-std=` flag of the project's own overrides torch's, and the headers refuse an older standard.
    """

    name = "extension-flags"
    files = r"[^/]*\.(py|sh|cmake|mk)|cmakelists\.txt|makefile"
    example_files = ("setup.py", "ops.cpp")
    before = "ops = cpp_extension.CppExtension('ops', ['ops.cpp'], extra_compile_args=['-std=c++11'])"
    after = "ops = cpp_extension.CppExtension('ops', ['ops.cpp'], extra_compile_args=['-std=c++20'])"

    def examine(self, texts: Mapping[str, str], port: PortedCode) -> Iterator[Remark]:
        wanted = cxx_standard(port.target)
        for path, text in texts.items():
            if not _BUILDS_WITH_TORCH.search(text):
                continue
            for found in (each for each in _STANDARD.finditer(text) if not is_comment(text, each.start())):
                year = found[1] or found[2]
                if _DRAFTS.get(year, int(year) if year.isdigit() else wanted) < wanted:
                    splice = Splice(*found.span(found.lastindex or 0), str(wanted))
                    yield Remark("fixed", f"torch's headers need C++{wanted}.", path, found.start(), [splice])
            gpus = (it for it in _GPU.finditer(text) if not is_comment(text, it.start()))
            if old := next((it for it in gpus if int(it[1]) < oldest_gpu(port.target)), None):
                message = (
                    f"The CUDA that this torch is built with knows no GPU before sm_{oldest_gpu(port.target)}."
                    " Remove these flags: torch then builds for the GPU that it finds, or for TORCH_CUDA_ARCH_LIST."
                )
                yield Remark("todo", message, path, old.start())
