"""Reports and a fleet's journal that the first release wrote, in the folder /tmp/lab."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from migrate.report import json_report
from tests.support.repositories import git, repository, run, tip, write
from tests.support.results import result_of

RELEASED = Path(__file__).parents[1] / "fixtures" / "released" / "reports"
BY_NAME = ("edits", "not_examined")
"""In a fleet's rows, the keys under these are names of rules and files."""


@pytest.fixture
def lab(tmp_path):
    """`one` has the very commits that the release left, and `two` was never reached."""
    git(tmp_path, "init", "-q", "one")
    stream = (RELEASED / "one.fast-export").read_bytes()
    subprocess.run(["git", "fast-import", "--quiet"], cwd="one", input=stream, check=True)
    git("one", "reset", "-q", "--hard")
    repository(tmp_path / "two")
    write(tmp_path, {"list.txt": "one\ntwo\n"})


def keys(value, place=""):
    """Each key with the way to it, and the type of each value that is there."""
    yield place
    if value is not None:
        yield f"{place}: {'number' if type(value) in (int, float) else type(value).__name__}"
    if isinstance(value, list):
        yield from (key for each in value for key in keys(each, f"{place}[]"))
    elif isinstance(value, dict) and not place.endswith(BY_NAME):
        yield from (key for name, each in value.items() for key in keys(each, f"{place}.{name}"))


def lost(name, report):
    return set(keys(json.loads((RELEASED / f"{name}.json").read_text()))) - set(keys(report))


@pytest.mark.parametrize("words", ["check one", "branch one --dry-run", "fleet list.txt --dry-run --jobs 1"])
def test_every_key_of_a_report_remains(lab, words):
    git("one", "branch", "-D", "torch-migrate")
    assert lost(words.split()[0], run(*words.split(), "--format", "json").json) == set()


def test_every_key_of_a_verification_remains(tmp_path):
    report = json_report.render(result_of(tmp_path / "verified", command="verify", verified=True))
    assert lost("verify", json.loads(report)) == set()


def test_the_journal_resumes(lab, tmp_path, monkeypatch):
    (journal,) = RELEASED.glob("*.jsonl")
    (tmp_path / "torch-migrate-work").mkdir()
    shutil.copy(journal, tmp_path / "torch-migrate-work")
    monkeypatch.setattr("migrate.fleet.journal.os", SimpleNamespace(**vars(os) | {"getcwd": lambda: "/tmp/lab"}))
    one, two = run("fleet", "list.txt", "--from", "0.3", "--jobs", "1", "--format", "json").json["repositories"]
    _, written = json.loads(journal.read_text())
    assert {key: one[key] for key in written} == written | {"resumed": True} and tip("one") == written["commit"]
    assert (two["state"], two["resumed"]) == ("created", False)


def test_its_commits_still_count_as_ours(lab):
    report = run("branch", "one", "--from", "0.3", "--unsafe", "--format", "json").json
    assert report["branch"]["state"] == "updated"
