"""The port from torchtext: what the module computes, where it goes, and what is left."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from fixers.engine.plan import compile_error
from fixers.rewrites.torchtext import lite
from tests.support.rewriting import rewrite_whole
from tests.support.running import run_script

RECORDED = Path(__file__).parent.parent / "fixtures" / "torchtext"
FIELD = "from torchtext.legacy.data import Field\nField()\n"
TOKENIZER = "from torchtext.data.utils import get_tokenizer\nassert get_tokenizer(None)('a b') == ['a', 'b']\n"


def ported(files, torch="1.8", **options):
    """The texts, and the messages of the to-dos."""
    texts, said = rewrite_whole({"main.py": files} if isinstance(files, str) else files, torch, "3.8", **options)
    return texts, [message for _, status, _, message in said if status == "todo"]


def written(folder, texts):
    for path, text in texts.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")
    return folder


@pytest.mark.parametrize("program", sorted(RECORDED.glob("*.py")), ids=lambda path: path.stem)
def test_the_port_prints_what_torchtext_did(program, tmp_path):
    source = program.read_text(encoding="utf-8")
    texts, todos = ported(source, re.match(r"# torch ([\d.]+)", source)[1])
    ran = run_script(written(tmp_path, texts))
    assert (todos, ran.stderr) == ([], "")
    assert ran.stdout == program.with_suffix(".txt").read_text(encoding="utf-8")


def test_a_project_gets_only_what_it_uses_and_may_get_more_later():
    ((_, small),) = lite.additions(["get_tokenizer"], "")
    assert "import torch" not in small and "class " not in small
    assert lite.additions(["get_tokenizer"], small) == []
    grown = small
    for at, text in reversed(lite.additions(["Field"], small)):
        grown = grown[:at] + text + grown[at:]
    assert compile_error(grown) is None
    assert sorted(filter(None, grown.split("\n"))) == sorted(
        filter(None, lite.additions(["Field"], "")[0][1].split("\n"))
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import os, torchtext as tt\ntt.legacy.data.Field()", "import os\nimport torchtext_lite as tt\ntt.Field()"),
        (
            "import torchtext.data\nimport torchtext.vocab\ntorchtext.data.batch(a, torchtext.vocab.GloVe)",
            "import torchtext_lite\ntorchtext_lite.batch(a, torchtext_lite.GloVe)",
        ),
        ("from torchtext.legacy import data, datasets\ndata.Field()", "import torchtext_lite as data\ndata.Field()"),
        ("from torchtext.vocab import GloVe, CharNGram\nGloVe()", "from torchtext_lite import GloVe\nGloVe()"),
        ("from torchtext.legacy.data import *\nField()", "from torchtext_lite import Field\nField()"),
        ("if a: from torchtext import data\ndata.Field()", "if a: import torchtext_lite as data\ndata.Field()"),
        (
            "try:\n\tfrom torchtext.legacy import data\nexcept ImportError:\n\tfrom torchtext import data\ndata.Field",
            "try:\n\timport torchtext_lite as data\nexcept ImportError:\n\timport torchtext_lite as data\ndata.Field",
        ),
    ],
)
def test_each_way_to_import(before, after):
    texts, todos = ported(before + "\n")
    assert (texts["main.py"], todos) == (after + "\n", [])
    assert all(name in texts["torchtext_lite.py"] for name in re.findall(r"Field|GloVe", after))


@pytest.mark.parametrize(
    "files",
    [
        {"main.py": "try:\n    import torchtext\nexcept ImportError:\n    torchtext = None\n"},
        {"main.py": FIELD, "vendor/torchtext/__init__.py": ""},
        {"main.py": "from torch.utils import data\nfrom dataclasses import Field\ndata.Dataset()\n"},
    ],
    ids=["optional", "own copy", "look-alike"],
)
def test_what_works_without_it_stays(files):
    assert ported(files) == (files, [])


@pytest.mark.parametrize(
    ("files", "command", "places"),
    [
        ({"src/train.py": TOKENIZER, "src/__init__.py": ""}, "src/train.py", ["src"]),
        ({"main.py": "import util.load", "util/load.py": TOKENIZER}, "main.py", ["util"]),
        (
            {"main.py": "import a\n" + TOKENIZER, "a/__init__.py": "from .b import c", "a/b/c.py": TOKENIZER},
            "main.py",
            ["a"],
        ),
        ({"a/__init__.py": "", "a/b/__init__.py": "from . import c", "a/b/c.py": TOKENIZER}, "-m a.b.c", ["a"]),
        ({"x/main.py": "import load", "x/load.py": TOKENIZER, "y/main.py": TOKENIZER}, "x/main.py", ["x", "y"]),
        (
            {"main.py": "from load import *\ndata.get_tokenizer(None)", "load.py": "from torchtext import data"},
            "main.py",
            [""],
        ),
    ],
)
def test_the_module_lies_where_its_users_find_it(files, command, places, tmp_path):
    texts, todos = ported(files)
    assert (sorted(path.rpartition("/")[0] for path in texts.keys() - files.keys()), todos) == (places, [])
    subprocess.run([sys.executable, "-S", *command.split()], cwd=written(tmp_path, texts), check=True)


def test_each_construct_that_is_left_is_one_todo():
    text = (
        "from torchtext.legacy import data, datasets\nfrom torchtext.datasets import IMDB\n"
        "data.NestedField(data.Field())\ndata.NestedField(a)\ndatasets.SST.iters()\nIMDB(split='train')\n"
    )
    named = [re.search(r"and (\S+) is not", message)[1] for message in ported(text)[1]]
    assert sorted(named) == ["SST.iters", "torchtext.datasets.IMDB", "torchtext.legacy.data.NestedField"]


@pytest.mark.parametrize(
    ("call", "torch", "release"),
    [
        ("Field(tensor_type=kind)", "1.0", "0.2.3"),
        ("Field()", "0.3", "0.2.3"),
        ("NestedField(data.Field())", "1.4", "0.6"),
    ],
)
def test_a_project_that_an_old_release_serves_better_is_told_to_pin_it(call, torch, release):
    text = f"from torchtext import data\ndata.{call}\n"
    texts, (todo,) = ported(text, torch)
    assert texts == {"main.py": text} and todo.startswith(f"Pin torchtext=={release},")


def test_defaults_that_changed_are_todos():
    text = "from torchtext import data, vocab\ndata.Iterator(a, 2)\ndata.Iterator(a, 2, repeat=False)\nvocab.Vocab(c)\n"
    assert [len(ported(text, torch)[1]) for torch in ("0.3+", "1.0", "1.4")] == [2, 1, 0]


def test_the_requirement_goes_and_the_module_is_not_asked_for():
    texts, todos = ported({"main.py": FIELD, "requirements.txt": "torch==1.8.1\ntorchtext==0.9.1\n"})
    assert (texts["requirements.txt"], todos) == ("torch==2.14.*\n", [])


def test_a_target_that_has_a_torchtext_keeps_what_that_has():
    assert ported(TOKENIZER, to=(2, 1)) == ({"main.py": TOKENIZER}, [])
    assert "torchtext_lite.py" in ported(FIELD, to=(2, 1))[0]
