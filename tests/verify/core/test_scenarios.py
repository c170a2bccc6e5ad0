"""Faithful ports and planted mistakes, all in one run: the verifier compares a suite test by test."""

import re
import sys
from pathlib import Path

import pytest

from fixers.releases.era import Era
from migrate.project.settings import Options
from migrate.project.tree import Tree
from migrate.verify.compare.runs import compare_runs
from migrate.verify.request import Request
from migrate.verify.running.runtime import open_bench
from migrate.verify.running.trace import read_trace
from tests.support.verifying import LEGACY_PYTHON, needs_legacy_python

FOLDER = Path(__file__).parents[2] / "fixtures" / "verify"
SOURCE = (FOLDER / "scenarios.py").read_text()
BODIES = dict(re.findall(r"(?s)def (test_\w+)(.*?)(?=\n    def test_|\Z)", SOURCE))


@pytest.fixture(
    scope="module",
    params=[sys.executable, pytest.param(LEGACY_PYTHON, marks=needs_legacy_python)],
    ids=["current", "old"],
)
def results(request):
    port = Tree(FOLDER, {"scenarios.py": SOURCE.replace("PORT = False", "PORT = True").encode()})
    options = Options(legacy_python=request.param)
    with open_bench(Request(Tree(FOLDER), port, Era((1, 0), (3, 6)), options), print) as bench:
        runs = [bench.run(side, "python scenarios.py") for side in (bench.original(), bench.port())]
        assert all(run.exit.ok for run in runs), [run.exit.stderr for run in runs]
        comparison = compare_runs(*map(read_trace, runs), real=True)
    return {test.name.rpartition(".")[2]: test for test in comparison.tests}


def test_faithful_ports_are_equivalent(results):
    names = [name for name in BODIES if name.startswith("test_same")]
    assert {name: (results[name].status, results[name].detail) for name in names} == dict.fromkeys(
        names, ("equivalent", "")
    )


@pytest.mark.parametrize("name", [name for name in BODIES if name.startswith("test_inconclusive")])
def test_what_would_hide_a_mistake_proves_nothing(results, name):
    assert results[name].status == "inconclusive"
    assert re.search(r"# doubt: (.*)", BODIES[name])[1] in results[name].detail


def test_each_mistake_is_found_at_its_line(results):
    expected, found = {}, {}
    for name in (name for name in BODIES if name.startswith("test_differs")):
        mark = re.search(r"  # (\w+)(?:: (.*))?\n", BODIES[name])
        expected[name] = mark[1], SOURCE.count("\n", 0, SOURCE.index(BODIES[name]) + mark.start()) + 1
        difference = results[name].difference
        found[name] = difference and (difference.kind, difference.line)
        assert not difference or (mark[2] or "") in difference.message
    assert found == expected
