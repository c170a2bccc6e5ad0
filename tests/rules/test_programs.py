"""The port of each whole program prints on today's torch what the original printed on its own release."""

import re

import pytest

from fixers.releases.era import NEWEST_TORCH
from tests.support.programs import FOLDER, PROGRAMS, prints_the_same, read_program
from tests.support.rewriting import rewrite
from tests.support.running import run_script


@pytest.mark.parametrize("name", PROGRAMS)
def test_port_prints_the_recorded_results(name, tmp_path):
    files, facts = read_program(name)
    done = rewrite(files, facts["from"], facts["python"])
    for path, text in done.texts.items():
        (tmp_path / path).write_bytes(text.encode("latin-1"))
    ran = run_script(tmp_path)
    assert (ran.status, re.findall(r".*Warning: .*", ran.stderr)) == (0, []), ran.stderr
    assert prints_the_same(ran.stdout, (FOLDER / name / "expected.txt").read_text()), ran.stdout
    assert done.lines("todo") == []


@pytest.mark.parametrize("name", [name for name in PROGRAMS if (FOLDER / name / "reference").exists()])
def test_a_finished_port_gets_no_to_do_as_todays_code(name):
    files = {path.name: path.read_bytes().decode("latin-1") for path in (FOLDER / name / "reference").glob("*.py")}
    assert rewrite(files, ".".join(map(str, NEWEST_TORCH)), "3.11").lines("todo") == []
