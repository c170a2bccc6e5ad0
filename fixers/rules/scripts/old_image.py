import re
from collections.abc import Iterator, Mapping
from datetime import date, timedelta

from fixers.bases.file_rule import FileRule, PortedCode
from fixers.findings import Remark
from fixers.releases.builds import oldest_cuda, pythons_for, ubuntu_python
from fixers.releases.calendar import day_of
from fixers.releases.era import parse_version, show_version
from fixers.requirements.commands import SCRIPTS, is_comment

_IMAGE = re.compile(
    r"""\b(?:pytorch/pytorch|anibali/pytorch|floydhub/pytorch|pytorch-(?:training|inference)):v?(?P<torch>\d\.\d+)
      | \bnvidia/pytorch:(?P<year>\d\d)\.(?P<month>0[1-9]|1[0-2])
      | \bnvidia/cuda(?:gl)?:(?P<cuda>\d+\.\d+)(?:\S*ubuntu(?P<beneath>\d\d\.\d\d))?
      | \bFROM[ \t]+ubuntu:(?P<ubuntu>\d\d\.\d\d)""",
    re.VERBOSE,
)
_OWN_PYTHON = re.compile(r"conda|mamba|pyenv|\buv\b|deadsnakes|python3\.\d\d")
_PREVIEW = timedelta(120)
"""NVIDIA's images have a torch this long before its release."""


class OldImage(FileRule):
    """Report a container image that comes with an older torch, CUDA or Python than the port needs.

    The tags of newer images cannot be known offline, so a person must choose one.
    """

    name = "old-image"
    files = SCRIPTS
    example_files = ("Dockerfile", "main.py")
    before = after = "FROM pytorch/pytorch:1.8.1-cuda11.1-cudnn8-devel"

    def examine(self, texts: Mapping[str, str], port: PortedCode) -> Iterator[Remark]:
        for path, text in texts.items():
            for found in _IMAGE.finditer(text):
                if not is_comment(text, found.start()) and (fault := _fault(found, port)):
                    message = f"This image has {fault}. Choose one for torch {show_version(port.target)}."
                    yield Remark("todo", message, path, found.start())


def _fault(found: re.Match[str], port: PortedCode) -> str | None:
    if found["torch"]:
        return f"torch {found['torch']}" if parse_version(found["torch"]) < port.target else None
    if found["year"]:
        made = date(2000 + int(found["year"]), int(found["month"]), 1)
        return f"the torch of {made:%B %Y}" if made + _PREVIEW < day_of("torch", port.target) else None
    if not port.moved:
        return None
    if found["cuda"] and parse_version(found["cuda"])[0] < oldest_cuda(port.target)[0]:
        return f"CUDA {found['cuda']}, for which the new torch is not built"
    python = ubuntu_python(found["ubuntu"] or found["beneath"] or "")
    if python and python < pythons_for(port.target)[0] and "python" in found.string:
        return None if _OWN_PYTHON.search(found.string) else f"Python {show_version(python)}"
    return None
