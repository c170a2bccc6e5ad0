import re
from collections.abc import Iterator, Mapping

from fixers.bases.file_rule import FileRule, PortedCode
from fixers.findings import Remark
from fixers.releases.builds import companions_of, oldest_cuda, pythons_for
from fixers.releases.era import parse_version, show_version
from fixers.requirements.commands import SCRIPTS, is_comment
from fixers.requirements.reading import MANIFESTS, is_named

_INDEX = re.compile(
    r"/(?:whl|dist|wheels)/(?:(?:nightly|test)/)?(?:cu(\d+)\d\b|lts/|(?:cpu/)?torch-?(\d\.\d+)[\w.+%]*(?:\.html|/))"
)
_VARIABLE = re.compile(
    r"""(?im)\b(?:py)?(torch(?:vision)?)(?:[-_]?ver(?:sion)?s?)?(?:[ \t]*:|(?<=version)=|(?-i:(?<=[A-Z]))[ \t=])
        ((?:[\s\[,"'-]*\d\.\d+[\w.+]*["']?)+)""",
    re.VERBOSE,
)
_MODULES = re.compile(r"(?m)^[ \t]*(?:module[ \t]+(?:load|add)|ml)[ \t][^#\r\n]*")
_MODULE = re.compile(r"(?i)\b(?:py-?)?(torch|python|cuda)(?:-gpu|3|toolkit)?/(?:py3/)?v?(\d+\.\d+)")


class OldBuild(FileRule):
    """Report a package index, a variable or a cluster's module that selects an older torch than the target.

    What should stand there depends on the machine, so a person must choose.
    """

    name = "old-build"
    files = f"{SCRIPTS}|{MANIFESTS}"
    example_files = ("train.slurm", "main.py")
    before = after = "module load pytorch/1.4.0"

    def examine(self, texts: Mapping[str, str], port: PortedCode) -> Iterator[Remark]:
        for path, text in texts.items():
            found = [*_indexes(text, port), *(_settings(text, port) if is_named(path, SCRIPTS) else ())]
            yield from (Remark("todo", message, path, at) for at, message in found if not is_comment(text, at))


def _indexes(text: str, port: PortedCode) -> Iterator[tuple[int, str]]:
    for found in (each for each in _INDEX.finditer(text) if not re.compile(r"\S*\.whl").match(text, each.end())):
        if parse_version(found[2]) < port.target if found[2] else int(found[1] or 0) < oldest_cuda(port.target)[0]:
            yield found.start(), f"This index has no builds for torch {show_version(port.target)}. Remove or change it."


def _settings(text: str, port: PortedCode) -> Iterator[tuple[int, str]]:
    wanted = companions_of(port.target)
    for found in _VARIABLE.finditer(text):
        package, versions = found[1].lower(), re.findall(r"(?<![\w.])\d\.\d+", found[2])
        old = [each for each in versions if parse_version(each) < wanted[package]]
        if old and "/" not in text[found.start() - 1 : found.start()] and (port.moved or old == versions):
            yield (
                found.start(),
                f"This selects {package} {old[0]}, and the port is for {show_version(wanted[package])}.",
            )
    wanted |= {"python": pythons_for(port.target)[0], "cuda": (oldest_cuda(port.target)[0], 0)}
    for line in _MODULES.finditer(text):
        if old := [it[0] for it in _MODULE.finditer(line[0]) if parse_version(it[2]) < wanted[it[1].lower()]]:
            yield line.start(), f"Load newer modules than {' and '.join(old)}, for torch {show_version(port.target)}."
