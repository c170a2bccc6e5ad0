"""Which speed edits survive `--run`. A stand-in for the verifier judges the text that it is given."""

import pytest

from migrate.project.settings import load_settings
from migrate.run import speed_edits
from migrate.run.pipeline import Run
from migrate.verify.speed.figures import Ratio, Speed, Times
from migrate.verify.verification import Verification
from tests.support.verifying import write_project

SOURCE = """
import torch
first = torch.optim.Adam(a)
second = torch.optim.Adam(b)
third = torch.optim.Adam(c)
first.zero_grad(set_to_none=False)
print(torch.nn.functional.softmax(torch.ones(2, 2)))
"""


def speed_of(ratio):
    return Speed(Ratio(ratio, ratio * 0.95, ratio * 1.05), "rewrite", "", {}, Times(1, 1), Times(1, 1), 3, 1, 1)


@pytest.fixture
def vetted(tmp_path, monkeypatch):
    def vet(judge):
        def verify(request, progress):
            before, after = (tree.overlay["main.py"].decode() for tree in (request.original, request.port))
            assert "dim=1" in before and before != after and request.options.legacy_python
            return judge(set(after.splitlines()) - set(before.splitlines()), request.migration.edits)

        monkeypatch.setattr(speed_edits, "verify", verify)
        monkeypatch.setattr("migrate.verify.watch.watch", lambda *_: None)
        root = write_project(tmp_path, SOURCE)
        given = {"from_torch": "1.13", "select": "softmax-dim,speed", "run": "python main.py", "jobs": "1"}
        port = Run.open(root, [root], load_settings(root, given), lambda line: None).rewrite()
        return port.text("main.py"), {item.line: item for item in port.items}

    return vet


def test_edits_that_verify_are_kept_even_if_they_were_in_doubt(vetted):
    text, items = vetted(lambda new, edits: Verification("equivalent", "real", speed=speed_of(1.5)))
    assert text.count("fused=True") == 3 and "zero_grad()" in text
    assert {item.status for item in items.values()} == {"fixed"}
    assert "1.50x as fast" in items[2].message


def test_only_the_edit_that_changes_results_and_the_one_that_is_slower_go(vetted):
    def judge(new, edits):
        if any("(b, fused" in line for line in new):
            return Verification("differs", "real", "The loss differs.")
        return Verification("equivalent", "real", speed=speed_of(0.5 if "first.zero_grad()" in new else 1))

    text, items = vetted(judge)
    assert [items[line].status for line in (2, 3, 4, 5)] == ["fixed", "note", "fixed", "note"]
    assert "Adam(b)" in text and "set_to_none=False" in text and "dim=1" in text
    assert "the results changed (The loss differs)" in items[3].message and "slower" in items[5].message


def test_an_edit_that_never_ran_is_not_verified(vetted):
    def judge(new, edits):
        return Verification("equivalent", "real", edits_never_run=tuple(edit for edit in edits if edit.line == 4))

    text, items = vetted(judge)
    assert "Adam(c)" in text and text.count("fused=True") == 2 and "never ran" in items[4].message


def test_nothing_is_kept_on_an_inconclusive_run(vetted):
    text, items = vetted(lambda new, edits: Verification("inconclusive", "real", "The original failed."))
    assert "fused" not in text and "could not be verified" in items[2].message
