import re
from collections.abc import Iterator, Mapping

from fixers.bases.file_rule import FileRule, PortedCode
from fixers.findings import Remark
from fixers.releases.era import parse_version

_COMMANDS = {"poetry.lock": "poetry lock", "pipfile.lock": "pipenv lock", "uv.lock": "uv lock", "pdm.lock": "pdm lock"}
_TORCH = re.compile(
    r"""(?mx) ^name\ =\ "torch" (?:\r?\n[^\[\r\n].*)*? \r?\nversion\ =\ "(\d+\.\d+)
        | "torch":\s*\{ [^{}]*? "version":\s*"==(\d+\.\d+)"""
)


class LockFile(FileRule):
    """Report a lock file that holds an older torch than the target.

    It outranks the pins, and only its own tool can write it anew.
    """

    name = "lock-file"
    files = "|".join(map(re.escape, _COMMANDS))
    example_files = ("poetry.lock", "pyproject.toml")
    before = after = 'name = "torch"\nversion = "1.8.1"'

    def examine(self, texts: Mapping[str, str], port: PortedCode) -> Iterator[Remark]:
        for path, text in texts.items():
            locked = {parse_version(found[1] or found[2]): found for found in _TORCH.finditer(text)}
            if locked and max(locked) < port.target:
                found, command = locked[max(locked)], _COMMANDS[path.rpartition("/")[2].lower()]
                yield Remark("todo", f"This locks torch {found[1] or found[2]}. Run `{command}`.", path, found.start())
