import sys

import pytest

from fixers.releases.era import Era
from migrate.project.settings import Options
from migrate.project.tree import Tree
from migrate.verify import verify
from migrate.verify.request import Change, Request, Rewrite
from tests.support.verifying import write_project

LINES = [f"x{number} = {number}" for number in range(1, 9)] + ["print(x1 + x2 + x3 + x4 + x5 + x6 + x7 + x8)"]


def culprit(tmp_path, edits, todos=(), port_lines=LINES):
    """`edits` gives the new text by line. `port_lines` stands for what the original does on today's releases."""

    def render(kept):
        lines = [edits[number] if number in kept else line for number, line in enumerate(port_lines, 1)]
        return {"main.py": "\n".join(lines).encode()}

    changes = [[Change(line, "rule", "main.py", line, {"main.py": [line]}) for line in side] for side in (edits, todos)]
    root = write_project(tmp_path, "\n".join(LINES))
    options = Options(run="python main.py", legacy_python=sys.executable)
    port = Tree(root, render(frozenset(edits)))
    found = verify(Request(Tree(root), port, Era((1, 0), (3, 6)), options, Rewrite(*changes, render)), print).culprit
    return found and (found.kind, found.change.line)


HARMLESS = {number: f"x{number} = {number} + 0" for number in range(1, 9)}


@pytest.mark.parametrize("wrong", ["x3 = 4", "x3 = None"])
def test_the_wrong_edit_is_found_far_from_its_symptom(tmp_path, wrong):
    assert culprit(tmp_path, HARMLESS | {3: wrong}) == ("edit", 3)


def test_it_is_found_among_edits_that_the_port_cannot_run_without(tmp_path):
    crashing = [line.replace("= 6", "= six").replace("= 1", "= one") for line in LINES]
    assert culprit(tmp_path, HARMLESS | {3: "x3 = 4"}, port_lines=crashing) == ("edit", 3)


def test_a_todo_is_blamed_when_no_edit_is(tmp_path):
    changed = [line.replace("= 2", "= 2.5") for line in LINES]
    assert culprit(tmp_path, {1: HARMLESS[1], 5: HARMLESS[5]}, [2], changed) == ("todo", 2)
    assert culprit(tmp_path, {1: HARMLESS[1]}, [], changed) is None
