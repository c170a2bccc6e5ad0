"""Parts, workers and the cache never change a result."""

import json
import pickle
import random
from pathlib import Path

import pytest

from fixers.linking import parts
from migrate.run import cache, pipeline, workers, workspace
from tests.support.rewriting import project_of

HALVE = "def halve(x):\n    return x / 2\n"
CALLER = "import torch\nfrom library.maths import halve\nprint(halve(torch.{}Tensor([3])))\n"
FILES = {
    "library/__init__.py": "",
    "library/maths.py": HALVE,
    "scripts/main.py": CALLER.format("Long"),
    "other/train.py": "import torch\nimport torch.nn.functional as F\ny = F.sigmoid(torch.ones(2))\n",
    "broken/pasted.py": "print(“x”)\n",
}


@pytest.fixture(autouse=True)
def everything_is_large(monkeypatch, tmp_path_factory):
    for module in (parts, workers, workspace):
        monkeypatch.setattr(module, "LARGE", 0)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def check(cli):
    write(FILES)

    def run(*words):
        return json.loads(cli("check", "--format", "json", "--from", "1.0", "--jobs", "1", *words).out)

    return run


@pytest.fixture
def examined(monkeypatch):
    """The first path of each part that was not taken from the cache."""
    paths, examine = [], pipeline.examine
    monkeypatch.setattr(pipeline, "examine", lambda job: paths.append(job.project.summaries[0].path) or examine(job))
    return paths


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)


def kept():
    return list(cache.cache_home().glob("results/*"))


@pytest.mark.parametrize(
    ("importer", "linked"),
    [
        ("import b.x", "b"),
        ("from b import x", "b"),
        ("from b.deep.y import z", "b b/deep"),
        ("from b import deep", "b b/deep"),
        ("from ..b.x import *", "b"),
        ("def f():\n    import y", "b/deep"),
        ("importlib.import_module('b.' + name)", "b b/deep"),
        ("__import__(f'b.{name}')", "b b/deep"),
        ("import torch.nn, os, absent", ""),
        ("b = 'import b.x'", ""),
    ],
)
def test_imports_join_folders(importer, linked):
    others = ["a/beside.py", "b/x.py", "b/deep/y.py", "c/z.py", "torch/__init__.py", "torch/nn.py"]
    first, *_ = parts.split(project_of({"a/main.py": importer + "\n"} | dict.fromkeys(others, "")))
    assert {path.rpartition("/")[0] for path in first.numbers} == {"a", *linked.split()}
    assert "a/beside.py" in first.numbers


def test_parts_and_workers_give_what_the_whole_gives(check, monkeypatch):
    apart, together = check("--no-cache"), check("--no-cache", "--jobs", "2")
    monkeypatch.setattr(parts, "LARGE", 10**9)
    assert apart == together == check("--no-cache")
    assert "torch.div" in apart["diff"] and "torch.sigmoid" in apart["diff"]
    assert kept() == []


def test_only_the_changed_part_is_examined_again(check, examined):
    first = check()
    examined.clear()
    assert check() == first and examined == []
    write({"scripts/main.py": CALLER.format("Float")})
    assert "torch.div" not in check()["diff"]  # the edit was in a file that has not changed
    assert examined == ["library/__init__.py"]


def test_the_cache_is_never_stale(check):
    chance = random.Random(0)
    texts = [HALVE, CALLER.format("Long"), CALLER.format("Float"), FILES["other/train.py"], "print 1 / 2\n", "x = (\n"]
    options = [["--from", "1.7"], ["--unsafe"], ["--ignore", "dtypes"], ["--exclude", "library"], ["--to", "2.0"]]
    options += [["--from-python", "2.7"], ["scripts"], [], [], []]
    for _ in range(40):
        path = Path(chance.choice([*FILES, "scripts/library.py", "other/maths.py"]))
        if chance.random() < 0.2:
            path.unlink(missing_ok=True)
        elif chance.random() < 0.6:
            path.write_text(chance.choice(texts))
        words = chance.choice(options)
        assert check(*words) == check("--no-cache", *words)


def test_another_version_of_the_tool_starts_afresh(check, examined, monkeypatch):
    check()
    monkeypatch.setattr(cache, "_tool", lambda: b"another")
    check()
    assert examined == ["library/__init__.py", "other/train.py"] * 2


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-50], lambda data: data.replace(b"torch.div", b"torch.mul"), bytes.hex],
    ids=["empty", "cut short", "altered", "text"],
)
def test_a_damaged_cache_is_empty(check, damage):
    first, (path,) = check(), kept()
    damaged = damage(path.read_bytes())
    path.write_bytes(damaged if isinstance(damaged, bytes) else damaged.encode())
    assert check() == first


def test_a_cache_that_cannot_be_written_is_no_error(check, monkeypatch):
    first = check()
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("scripts/main.py").resolve()))
    assert check() == first


def test_an_entry_can_call_nothing(tmp_path):
    class Removal:
        def __reduce__(self):
            return Path.rmdir, (folder,)

    (folder := tmp_path / "folder").mkdir()
    store = cache.Cache(tmp_path)
    store.put(b"key", Removal())
    assert store.get(b"key") is None and folder.exists()
    pickle.loads(pickle.dumps(Removal()))
    assert not folder.exists()
