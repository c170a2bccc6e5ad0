"""What lies around a project: data beside it, a long TMPDIR, an editable install."""

import json
import subprocess
import sys
import tempfile

import pytest

from migrate.verify.running import copier, neighbours
from migrate.verify.running import scratch as scratch_module
from tests.support.verifying import verify_edit, verify_pair, write_project


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Projects go in it, with data one and two folders up."""
    monkeypatch.setattr(copier, "BIG_FILE", 8)
    files = {"code/data/x": "5" + " " * 20, "sets/y": "7", "code/common.py": "Z = 9", "code/settings.txt": "3"}
    return write_project(tmp_path, files) / "code"


@pytest.mark.parametrize("mounted", [True, False])
def test_data_beside_the_project_is_read_and_never_written(home, monkeypatch, mounted):
    if not mounted:
        monkeypatch.setattr(scratch_module, "can_mount", lambda scratch: False)
    source = """
        import os, sys
        print(int(open("../data/x").read()) + int(open(os.path.join("..", "..", "sets", "y")).read()) + 1)
        print(open(sys.argv[1]).read(), file=open("../data/x", "w"))
        """
    found = verify_edit(home, source, "+ 1", "+ 2 - 1", run="python main.py ../settings.txt", seeds=1)
    assert found.verdict == "equivalent", found.reason
    assert "could read ../../sets, ../data" in " ".join(found.notes)
    assert (home / "data/x").read_text().strip() == "5"


def test_what_the_original_fails_to_find_is_brought_into_view(home, monkeypatch):
    monkeypatch.setattr(neighbours, "MOST_ENTRIES", 0)
    source = """
        import pathlib, sys
        above = pathlib.Path(__file__).resolve().parents[1]
        sys.path.append(str(above))
        import common
        print(int(open("../data/x").read()) + int((above.parent / "sets/y").read_text()) + common.Z + 1)
        """
    found = verify_edit(home, source, "+ 1", "+ 2", seeds=1)
    assert found.verdict == "differs" and "22" in found.reason and "23" in found.reason


def test_data_that_is_nowhere_stays_the_failure_of_the_original(home):
    found = verify_edit(home, "open('../absent/x')  # a", "# a", "# b")
    assert found.verdict == "inconclusive" and "../absent/x" in found.reason


def test_folders_are_renamed_under_a_mount(home):
    source = """
        import os, pathlib, tempfile
        os.rename("ckpt", "ckpt.old")
        pathlib.Path("small").replace("moved")
        os.replace(tempfile.mkstemp()[1], "temporary")
        try:
            os.rename("full", "moved")
        except OSError as error:
            assert error.errno == 39
        assert sorted(os.listdir()) == ["ckpt.old", "full", "main.py", "moved", "temporary"], os.listdir()
        print(len(open("ckpt.old/big").read()), 1)
        """
    files = {"ckpt/big": "x" * 20, "small/a": "a", "full/b": "b"}
    found = verify_pair(home, files | {"main.py": source}, files | {"main.py": source.replace(", 1)", ", +1)")})
    assert found.verdict == "equivalent", found.reason
    assert (home / "before/ckpt/big").exists()


def test_a_socket_fits_under_a_long_tmpdir(tmp_path, monkeypatch):
    (long := tmp_path / ("t" * 60)).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(long))
    source = "from multiprocessing.connection import Listener\nprint(Listener().address, 1)\n"
    found = verify_edit(tmp_path, source, "1)", "+1)")
    assert found.verdict == "equivalent", found.reason
    assert list(long.iterdir()) == []


FINDER = """
    import importlib.util, sys
    MAPPING = {{"mylib": {folder!r}}}
    class Finder:
        def find_spec(name, path=None, target=None):
            if name in MAPPING:
                return importlib.util.spec_from_file_location(name, MAPPING[name] + "/__init__.py")
    sys.meta_path.append(Finder)
    """
LIBRARY = "def half(n):\n    return n / 2\n"


@pytest.mark.parametrize(("install", "verdict"), [("path", "differs"), ("finder", "differs"), ("copy", "inconclusive")])
def test_a_branch_is_verified_on_its_own_code(tmp_path, monkeypatch, install, verdict):
    main = "import mylib\nfor i in xrange(5, 8):\n    print(mylib.half(i))\n"
    root = write_project(tmp_path / "repo", {"lib/mylib/__init__.py": LIBRARY, "main.py": main})
    commit = "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm old"
    subprocess.run(commit, shell=True, cwd=root, check=True)
    finder = {"__editable___finder.py": FINDER.format(folder=str(root / "lib/mylib"))}
    site = finder | {"sitecustomize.py": "import __editable___finder"}
    site = write_project(tmp_path / "site", site if install == "finder" else {"mylib/__init__.py": LIBRARY})
    monkeypatch.setenv("PYTHONPATH", str(root / "lib" if install == "path" else site))
    options = ["--from-python", "2.7", "--ignore", "classic-division", "--run", "python main.py", "--no-speed"]
    words = [sys.executable, "-m", "migrate", "branch", root, *options, "--format", "json"]
    report = json.loads(subprocess.run(words, capture_output=True).stdout)
    assert report["verification"]["verdict"] == verdict
