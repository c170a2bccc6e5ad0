"""The overlay behind `verify --against`."""

import os

import pytest

from migrate.errors import UsageError
from migrate.project.revision import overlay_of
from tests.support.repositories import LEGACY, PORTED, commit, everything_in, git, write


def test_changed_added_and_deleted_files(repo):
    old = commit(repo, {"gone.py": "gone = 1\n", "touched.py": "same = 1\n"})
    (repo / "gone.py").unlink()
    commit(repo, {"added.py": "new = 1\n"})
    write(repo, {"main.py": PORTED, "data.csv": "untracked", ".torch-migrate.json": "{}"})
    os.utime(repo / "touched.py", (1, 1))
    before = everything_in(repo)
    assert overlay_of(repo, old) == {
        "main.py": LEGACY.encode(),
        "gone.py": b"gone = 1\n",
        "added.py": None,
        ".torch-migrate.json": None,
    }
    assert everything_in(repo) == before


def test_paths_are_from_the_root_given(repo):
    commit(repo, {"part/a.py": LEGACY})
    write(repo, {"part/a.py": PORTED, "main.py": PORTED})
    assert overlay_of(repo / "part", "HEAD") == {"a.py": LEGACY.encode()}


def test_converted_line_ends_are_no_change(repo):
    git(repo, "config", "core.autocrlf", "true")
    write(repo, {"main.py": LEGACY.replace("\n", "\r\n")})
    assert overlay_of(repo, "HEAD") == {}


def test_what_no_overlay_can_express(repo):
    (repo / "link.py").symlink_to("main.py")
    commit(repo, {})
    (repo / "link.py").unlink()
    with pytest.raises(UsageError, match="link.py: the link has changed"):
        overlay_of(repo, "HEAD")
    with pytest.raises(UsageError, match="no commit is called 'v9'"):
        overlay_of(repo, "v9")
