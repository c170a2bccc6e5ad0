"""Under --run, a to-do's likely edit is kept only if the port verifies with it."""

from dataclasses import replace

import pytest

from fixers.findings import todo
from fixers.rule import Rule
from fixers.syntax import nodes as n
from migrate.project.settings import Options, Settings
from migrate.run import pipeline
from migrate.run.likely_edits import MOST_TRIALS
from migrate.verify.verification import Difference, Verification


class Guess(Rule):
    """Doubts every name that starts with `old`."""

    name = "guess"
    kinds = (n.Name,)

    def transform(self, node, context):
        return todo("This may be wrong.", context.edit.replace(node, "new")) if node.label.startswith("old") else None


@pytest.fixture
def migrate(tmp_path, monkeypatch):
    """The verifier is a stand-in for which a port differs at its first `old_fault`, or wherever `stuck` says."""

    def migrate(text, stuck=None, kind="output", cured="equivalent"):
        requests = []

        def verify(request, progress):
            requests.append(request)
            lines = request.port.overlay.get("main.py", text.encode()).decode().split("\n")
            line = next((at for at, code in enumerate(lines, 1) if code == "old_fault"), stuck)
            difference = line and Difference(kind, "", "main.py", line)
            return Verification("differs" if line else cured, "emulated", first_difference=difference)

        monkeypatch.setattr(pipeline, "verify", verify)
        monkeypatch.setattr(pipeline, "chosen_rules", lambda settings: [Guess()])
        monkeypatch.setattr("migrate.verify.watch.watch", lambda *_: None)
        (tmp_path / "main.py").write_text(text)
        settings = replace(Settings(), verify=Options(run="python main.py"))
        port, result = pipeline.Run.open(tmp_path, [tmp_path], settings, lambda line: None).migrate("preview")
        return port.text("main.py"), result, len(requests)

    return migrate


def test_only_the_edits_that_cure_the_port_are_kept(migrate):
    text, result, _ = migrate("old_fine\nold_fault\nold_fine\nold_fault\n")
    assert text == "old_fine\nnew\nold_fine\nnew\n"
    assert result.verification.verdict == "equivalent"
    assert [item.status for item in result.items] == ["todo", "fixed", "todo", "fixed"]
    assert all("verifies with it" in item.message for item in result.having("fixed"))


def test_a_port_that_verifies_is_run_once(migrate):
    assert migrate("old_fine\n")[::2] == ("old_fine\n", 1)


def test_nothing_is_kept_while_the_port_differs_and_trials_are_bounded(migrate):
    original = "old_fault\n" + "old_fine\n" * 20
    text, result, runs = migrate(original, stuck=9)
    assert (text, runs, result.verification.first_difference.line) == (original, 1 + MOST_TRIALS, 1)


def test_inconclusive_is_not_verified(migrate):
    assert migrate("old_fault\n", cured="inconclusive")[0] == "old_fault\n"


def test_an_emulated_guess_does_not_confirm_itself(migrate, monkeypatch):
    monkeypatch.setattr(Guess, "only_before", (1, 6))
    assert migrate("old_fault\n")[0] == "old_fault\n"
    assert migrate("old_fault\n", kind="failure")[0] == "new\n"
