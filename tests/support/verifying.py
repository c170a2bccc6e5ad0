"""Verify small projects that a test writes."""

import os
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from fixers.releases.era import Era
from migrate.project.settings import Options
from migrate.project.tree import Tree
from migrate.verify import verify
from migrate.verify.request import Request

LEGACY_PYTHON = os.environ.get("TORCH_MIGRATE_LEGACY_PYTHON")
needs_legacy_python = pytest.mark.skipif(not LEGACY_PYTHON, reason="TORCH_MIGRATE_LEGACY_PYTHON names no old torch")


def write_project(root: Path, files) -> Path:
    """`files` maps paths to text, or is the text of main.py."""
    for path, text in ({"main.py": files} if isinstance(files, str) else files).items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(dedent(text).lstrip("\n"))
    return root


def verify_pair(home: Path, before, after, run="python main.py", era=None, **options):
    """The original runs on this interpreter, as a real reference, unless `legacy_python` says otherwise."""
    trees = Tree(write_project(home / "before", before)), Tree(write_project(home / "after", after))
    options = Options(run=run, speed=False, **{"legacy_python": sys.executable, **options})
    return verify(Request(*trees, era or Era((1, 0), (3, 6)), options), lambda message: None)


def verify_edit(home: Path, source: str, old: str, new: str, **options):
    assert old in source
    return verify_pair(home, source, source.replace(old, new), **options)
