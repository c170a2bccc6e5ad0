"""Small programs that a careless edit would change silently, each with what Python 2.7 printed.

The port must print the same, or else carry a to-do. Set PYTHON2 to an interpreter to check the recorded output too.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest

from fixers.dating.ranges import Dating
from fixers.engine.catalogue import catalogue, choose
from fixers.engine.jobs import Job, migrate
from fixers.releases.era import Era
from tests.support.rewriting import project_of
from tests.support.running import run_script

FOLDER = Path(__file__).parent.parent / "fixtures" / "python2"
HEAD = re.compile(r"^# --- (.*)\n", re.MULTILINE)


def read_programs():
    for path in sorted(FOLDER.glob("*.txt")):
        pieces = HEAD.split(path.read_text(encoding="utf-8"))[1:]
        for title, text in zip(pieces[::2], pieces[1::2]):
            yield pytest.param(text, id=f"{path.stem}: {title}")


every_program = pytest.mark.parametrize("text", list(read_programs()))


def printed(text):
    return "".join(f"{line}\n" for line in re.findall(r"^# prints (.*)", text, re.MULTILINE))


def port(text, dating):
    plan = migrate(Job(project_of(text), {"main.py": dating}, choose(catalogue().values()), ["main.py"])).plan
    return plan.text("main.py"), sorted({each.line for each in plan.findings if each.status == "todo"})


def output(text, folder):
    (folder / "main.py").write_text(text, encoding="utf-8")
    ran = run_script(folder)
    return ran.stdout if ran.status == 0 else ran.stderr


@every_program
def test_the_port_prints_the_same_or_has_a_todo(text, tmp_path):
    ported, todos = port(text, Dating.exactly(Era((1, 0), (2, 7))))
    assert todos == [number for number, line in enumerate(text.split("\n"), 1) if line.endswith("# todo")], ported
    if not todos:
        assert output(ported, tmp_path) == printed(text), ported


@every_program
def test_with_the_version_unknown_no_edit_turns_a_crash_into_another_result(text, tmp_path):
    ported, todos = port(text, Dating(Era((1, 0), (3, 6)), (1, 0), python_known=False))
    if not todos and ported != text:
        result = output(ported, tmp_path)
        assert result == printed(text) or "Traceback" in result or result == output(text, tmp_path), ported


@pytest.mark.skipif("PYTHON2" not in os.environ, reason="PYTHON2 names no interpreter")
@every_program
def test_python_2_prints_what_is_recorded(text, tmp_path):
    (tmp_path / "main.py").write_text(text, encoding="utf-8")
    ran = subprocess.run([os.environ["PYTHON2"], "main.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == (printed(text), "")
