"""What a report says of packages that were not checked, and of those that `--python` has."""

import json
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("form", ["text", "markdown", "json"])
def test_packages_without_a_recording_are_named(cli, form):
    Path("main.py").write_text("import os, numpy, helpers, einops\nfrom tqdm.auto import tqdm\nfrom . import more\n")
    Path("helpers.py").write_text("")
    ran = cli("check", ".", "--format", form)
    assert ran.status == 0
    if form == "json":
        assert json.loads(ran.out)["not_checked"] == ["einops", "tqdm"]
    else:
        assert "uses of einops, tqdm, whose releases are not recorded" in " ".join((ran.out + ran.err).split())


@pytest.mark.skipif(sys.platform == "win32", reason="the interpreter is a shell script")
@pytest.mark.parametrize(
    ("version", "findings", "later"), [("1.5.3", 0, []), ("2.0.1", 1, []), ("9.0", 1, ["pandas 9.0"])]
)
def test_the_release_that_python_has_decides(cli, tmp_path, version, findings, later):
    (record := tmp_path / "site" / f"pandas-{version}.dist-info").mkdir(parents=True)
    (record / "METADATA").write_text(f"Name: pandas\nVersion: {version}\n")
    (python := tmp_path / "python").write_text(f'#!/bin/sh\nPYTHONPATH={record.parent} exec {sys.executable} "$@"\n')
    python.chmod(0o755)
    Path("main.py").write_text("import pandas\npandas.read_csv('a.csv').mad()\n")
    report = json.loads(cli("check", "main.py", "--python", python, "--format", "json").out)
    assert (len(report["findings"]), report["not_checked"]) == (findings, later)
