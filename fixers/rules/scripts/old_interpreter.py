import re
from collections.abc import Iterator, Mapping

from fixers.bases.file_rule import FileRule, PortedCode
from fixers.findings import Remark, Splice
from fixers.releases.builds import pythons_for
from fixers.releases.era import parse_version
from fixers.requirements.commands import SCRIPTS, is_comment, words_after

_PYTHON = re.compile(r"(?<![\w.$-])python(2(?:\.\d)?|3\.\d+)(?![\w.])")


class OldInterpreter(FileRule):
    """Run the project's scripts with `python3` where a command names a Python that is too old for the port.

    Any other mention of such a Python gets one to-do for the file, since it may serve another program.
    """

    name = "old-interpreter"
    files = SCRIPTS
    example_files = ("train.sh", "train.py")
    before = "python2.7 -u train.py --epochs 3"
    after = "python3 -u train.py --epochs 3"

    def examine(self, texts: Mapping[str, str], port: PortedCode) -> Iterator[Remark]:
        oldest = pythons_for(port.target)[0]
        for path, text in texts.items() if port.moved else ():
            old = [
                it
                for it in _PYTHON.finditer(text)
                if parse_version(it[1]) < oldest and not is_comment(text, it.start())
            ]
            others = [found for found in old if not _runs_the_port(found, port)]
            for found in old:
                why = f"The port does not run on Python {found[1]}."
                if not others:
                    yield Remark("fixed", why, path, found.start(), [Splice(*found.span(1), "3")])
                elif found is others[0]:
                    yield Remark("todo", f"{why} Name a newer one throughout this file.", path, found.start())


def _runs_the_port(found: re.Match[str], port: PortedCode) -> bool:
    words = (word["whole"] for word in words_after(found.string, found.end()))
    script = next((word for word in words if word not in ("-u", "-B", "-O")), "")
    return found.string[found.start() - 1 : found.start()] != "/" and port.source_called(script) is not None
