"""The fixtures of the rules: `tests/fixtures/rules/RULE/[NAME.]{before,after,stays}.py`.

A fixture's first line gives its era: `# torch 1.0, python 2.7`. A line that should be reported ends in `# todo` or
`# note`. Its `assert`s state what the old release gave; the port must pass them on today's torch without a warning.

    python -m tests.support.fixtures RULE...    writes each after.py anew; read them before you commit
"""

import re
import sys
from pathlib import Path

from fixers.engine.catalogue import catalogue
from tests.support.rewriting import rewrite

FOLDER = Path(__file__).parent.parent / "fixtures" / "rules"


def read(path):
    return path.read_bytes().decode()


def migrated(path, torch=None):
    """Every default rule runs, as for a user, and the fixture's own."""
    era = re.match(r"# torch ([\d.]+)(?:, python ([\d.]+))?", read(path))
    assert era, f"{path} must start with a line such as `# torch 0.3`"
    python = "3.11" if torch else era[2] or "3.6"
    rule = catalogue()[path.parent.name]
    return rewrite(read(path), torch or era[1], python, select=["default", rule.name], saved=rule.example_saved)


def marked(path, word):
    return [number for number, line in enumerate(read(path).split("\n"), 1) if re.search(rf"# {word}\b", line)]


def after_of(before):
    return before.with_name(before.name.replace("before.py", "after.py"))


if __name__ == "__main__":
    for name in sys.argv[1:]:
        for fixture in sorted((FOLDER / name).glob("*before.py")):
            after_of(fixture).write_bytes(migrated(fixture).text.encode())
