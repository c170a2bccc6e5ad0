"""What scripts, Dockerfiles and CI files install: with pip or conda, or by naming a Python."""

import re
from collections.abc import Iterator

from fixers.requirements.pins import Pin, conda_pin, pip_pin

SCRIPTS = (
    r"[^/]*\.(sh|bash|zsh|slurm|sbatch|sbat|pbs|lsf|sge|job|def|mk)|([^/]*[._-])?(docker|container)file([._-][^/]*)?"
    r"|makefile|jenkinsfile|singularity|(workflows|\.circleci|\.buildkite)/[^/]*\.ya?ml"
    r"|(\.travis|\.gitlab-ci|\.?appveyor|azure-pipelines|bitbucket-pipelines|(docker-)?compose[^/]*)\.ya?ml"
)
"""How the path of such a file ends."""

GAP = r"(?:[ \t]|\\\r?\n)+"
"""What parts two words of a command."""
WORD = re.compile(rf"""{GAP}(?P<whole>(?P<quote>["'])(?P<quoted>[^\r\n]*?)(?P=quote)|(?!#)[^\s"';&|()<>\\`]+)""")
_INSTALL = re.compile(
    rf"\b(?:(?P<conda>conda|(?:micro)?mamba){GAP}(?:install|create)|pip[\d.]*(?:{GAP}-\S+)*{GAP}install)"
)
_TAKES_A_VALUE = re.compile(
    r"-[rcefintp]|--(requirement|constraint|editable|name|channel|prefix|file|target|no-binary)"
)
_PYTHON = re.compile(
    r"""\b(?:FROM|From:|image:) [ \t]+ (?:--\S+[ \t]+)? ["']? (?:[\w.]+/)*
        python: (?P<image>\d\.\d+(?:\.\d+)?) (?P<variant>-[\w.-]+)?
      | ^[ \t-]* python(?:[-_.]version)?s?: (?P<listed>[ \t]*(?:\[[^\]]*\]|["']?\d\S*|(?:\s*-[ \t]*["']?\d\S*)+))""",
    re.MULTILINE | re.VERBOSE,
)


def is_comment(text: str, at: int) -> bool:
    return bool(re.search(r"(?:^|\s)#", text[text.rfind("\n", 0, at) + 1 : at]))


def words_after(text: str, at: int) -> Iterator[re.Match[str]]:
    """To the end of the command."""
    while word := WORD.match(text, at):
        yield word
        at = word.end()


def script_pins(text: str) -> Iterator[Pin | None]:
    for command in _INSTALL.finditer(text):
        previous = ""
        for word in () if is_comment(text, command.start()) else words_after(text, command.end()):
            part = "quoted" if word["quote"] else "whole"
            if not _TAKES_A_VALUE.fullmatch(previous):
                yield (conda_pin if command["conda"] else pip_pin)(word[part], word.start(part), "word", word.span(1))
            previous = word[part]
    for found in _PYTHON.finditer(text):
        if not is_comment(text, found.start()):
            yield from _pythons(found)


def _pythons(found: re.Match[str]) -> Iterator[Pin]:
    """An image for a named distribution may not exist with a newer Python, and a list is the maintainer's choice."""
    if found["image"]:
        general = found["variant"] in (None, "-slim", "-alpine")
        yield Pin("python", found["image"], *found.span("image"), held_by="" if general else "list")
        return
    versions = list(re.compile(r"(?<![\w.])\d\.\d+(?:\.\d+)?").finditer(found.string, *found.span("listed")))
    yield from (Pin("python", each[0], *each.span(), held_by="list" if versions[1:] else "") for each in versions)
