"""Build an environment from a local index of empty wheels. Only the download of Python is replaced."""

import platform
import subprocess
import sys
import venv
from datetime import date

import pytest

from fixers.releases.era import Era
from migrate.environments import conda, legacy_env
from migrate.environments.legacy_releases import plan_for
from migrate.environments.legacy_resolving import resolve
from migrate.errors import UsageError
from migrate.project.tree import Tree
from tests.support.verifying import write_project
from tests.support.wheels import dated_index, write_wheel

BASE = {(name, "1.0"): ("2018-01-01", []) for name in ("numpy", "pytest", "pyyaml", "setuptools", "six")}
RELEASES = BASE | {
    ("torch", "1.8.1"): ("2021-03-25", []),
    ("torch", "2.0"): ("2023-03-15", []),
    ("trainer", "1.2"): ("2021-02-01", ["torch", "metrics"]),
    ("trainer", "2.0"): ("2023-03-15", ["torch>=2"]),
    ("metrics", "0.2"): ("2021-01-01", []),
    ("metrics", "0.9"): ("2022-01-01", []),
    ("later", "1.0"): ("2022-01-01", ["metrics>=0.9"]),
}


@pytest.fixture(autouse=True)
def index(tmp_path, monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with dated_index(tmp_path / "index", RELEASES) as address:
        monkeypatch.setenv("UV_DEFAULT_INDEX", address)
        yield


def resolved(tmp_path, requirements):
    tree = Tree(write_project(tmp_path / "p", {"requirements.txt": requirements}))
    found = resolve(plan_for(Era((1, 8), (3, 8), day=date(2021, 6, 1)), tree))
    return {each for each in found.versions if tuple(each.split("==")) not in BASE}, " ".join(found.notes)


def test_what_is_not_pinned_is_as_of_the_projects_date(tmp_path):
    assert resolved(tmp_path, "trainer") == ({"torch==1.8.1", "trainer==1.2", "metrics==0.2"}, "")


def test_a_pin_that_is_newer_than_the_code_moves_the_date(tmp_path):
    versions, notes = resolved(tmp_path, "later==1.0")
    assert versions == {"torch==1.8.1", "later==1.0", "metrics==0.9"} and "as of 2022-06-01" in notes


def test_a_pin_that_cannot_hold_is_given_up_aloud(tmp_path):
    versions, notes = resolved(tmp_path, "trainer==2.0")
    assert "trainer==1.2" in versions and "another release than `trainer==2.0`" in notes and "torch>=2" in notes


def test_torch_03_comes_from_the_archive_once(tmp_path, monkeypatch):
    write_wheel(tmp_path / "archive", "torch", "0.3.1")
    monkeypatch.setenv(legacy_env.ARCHIVE_VARIABLE, str(tmp_path / "archive"))
    monkeypatch.setattr(conda, "install_python", lambda version, prefix: venv.create(prefix, with_pip=True))
    tree = Tree(write_project(tmp_path / "p", {"requirements.txt": "torch>=0.3\ntrainer==1.2\nabsent\n"}))

    python, notes = legacy_env.build_legacy_env(Era((0, 3), (3, 6)), tree, print)

    assert subprocess.check_output([python, "-c", "import trainer, torch; print(torch.__version__)"]) == b"0.3.1\n"
    assert "torch 0.3.1 and Python 3.6" in notes[0] and notes[-1].startswith("The old environment lacks `absent`")
    assert legacy_env.build_legacy_env(Era((0, 3), (3, 6)), tree, pytest.fail) == (python, notes)


def test_a_failed_build_is_explained_and_not_cached(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "rattler", None)
    for _ in range(2):
        with pytest.raises(UsageError, match="needs py-rattler"):
            legacy_env.build_legacy_env(Era((1, 8), (3, 7)), Tree(tmp_path), print)


def test_the_plan_fits_the_era_and_the_project(tmp_path):
    files = {
        "requirements.txt": "-e .\nPyTorch\nSciPy==1.1 # old\ngit+https://example.org/clip\n",
        "a/b.py": "import scipy\nimport os, sklearn\nfrom torchvision import x",
    }
    plan = plan_for(Era((1, 1), (3, 11)), Tree(write_project(tmp_path / "p", files)))
    assert (plan.pythons[0], plan.torch, plan.from_archive) == ("3.7", "1.1.0", False)
    assert {"scipy==1.1", "scikit-learn", "torchvision==0.3.0"} <= set(plan.requirements)
    assert "example.org/clip" in plan.notes[0]
    with pytest.raises(UsageError, match="no build for Python 2"):
        plan_for(Era((1, 8), (2, 7)), Tree(tmp_path))


def test_the_projects_own_python_and_torch_are_taken(tmp_path):
    files = {"environment.yml": "dependencies:\n- python=3.8.5\n- pytorch=1.7.0\n- cudatoolkit=11.0\n- numpy=1.19.2\n"}
    plan = plan_for(Era((1, 7), (3, 6)), Tree(write_project(tmp_path / "p", files)))
    assert (plan.pythons[0], plan.torch, plan.requirements[0]) == ("3.8", "1.7.0", "numpy==1.19.2")
    assert not any("cuda" in each for each in plan.requirements)


def test_a_late_commit_does_not_bring_the_packages_of_its_day(tmp_path):
    assert plan_for(Era((1, 7), (3, 8), day=date(2023, 5, 31)), Tree(tmp_path)).day.year == 2021


def test_a_platform_without_the_wheel_is_told_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    monkeypatch.setattr(platform, "machine", lambda: "arm64")
    with pytest.raises(UsageError, match=r"no wheel for Apple Silicon; the first that has one is 1\.10"):
        legacy_env.build_legacy_env(Era((1, 9), (3, 8)), Tree(tmp_path), pytest.fail)
