"""Python 2 rules across files, with the version of Python only guessed, and on generated code."""

import contextlib
import io
import random
import warnings

import pytest

from fixers.dating.ranges import Dating
from fixers.engine.catalogue import catalogue, choose
from fixers.engine.jobs import Job, migrate
from fixers.releases.era import Era
from tests.support.rewriting import project_of, rewrite
from tests.support.running import run_script


def ported(files, **options):
    return rewrite(files, "1.0", "2.7", **options)


def output_of(texts, folder):
    for path, text in texts.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    ran = run_script(folder)
    assert (ran.status, ran.stderr) == (0, "")
    return ran.stdout


def guessed(text, path="main.py", others=()):
    """The port, and the lines with a to-do, where nothing says which Python the code is for."""
    project = project_of({path: text, **dict(others)})
    datings = dict.fromkeys(project.numbers, Dating(Era((1, 0), (3, 6)), (1, 0), python_known=False))
    plan = migrate(Job(project, datings, choose(catalogue().values(), ["python2"]), [path])).plan
    made = plan.rendered.get(path)
    return made.text if made else text, [finding.line for finding in plan.findings if finding.status == "todo"]


def test_a_package_imports_its_own_modules_and_a_script_its_neighbours(tmp_path):
    files = {
        "main.py": "from nets import build\nfrom nets.extra import twice\nprint build(), twice\n",
        "nets/__init__.py": "from resnet import build\n",
        "nets/resnet.py": "import math, layers\ndef build():\n    return layers.WIDTH + math.trunc(1.5)\n",
        "nets/layers.py": "WIDTH = 3\n",
        "nets/extra.py": "import layers as parts\ntwice = 2 * parts.WIDTH\n",
        "nets/demo.py": "import layers\n",
    }
    done = ported(files)
    assert output_of(done.texts, tmp_path) == "4 6\n"
    assert done.texts["nets/demo.py"] == files["nets/demo.py"]


@pytest.mark.parametrize(
    "files",
    [
        {"nets/__init__.py": "from __future__ import absolute_import\nimport layers\n", "nets/layers.py": ""},
        {"tools/train.py": "import layers\n", "tools/layers.py": ""},
    ],
)
def test_absolute_imports_stay(files):
    assert ported(files).texts == files


@pytest.mark.parametrize(
    "name, neighbour, todos",
    [("logging", "", []), ("wandb", "import wandb\ndef init(): pass\n", []), ("wandb", "class Logger: pass\n", [1])],
)
def test_a_neighbour_does_not_replace_an_installed_package_on_a_guess(name, neighbour, todos):
    text = f"import {name}\n{name}.init()\n"
    assert guessed(text, "logs/__init__.py", {f"logs/{name}.py": neighbour}) == (text, todos)


def test_a_neighbour_that_has_what_is_used_is_meant():
    port, todos = guessed("import layers\nlayers.build()\n", "nets/__init__.py", {"nets/layers.py": "build = int\n"})
    assert (port, todos) == ("from . import layers\nlayers.build()\n", [])


def test_a_module_that_a_script_imports_too_is_not_made_relative():
    files = {
        "nets/__init__.py": "",
        "nets/model.py": "import layers\n",
        "nets/layers.py": "",
        "nets/train.py": "import model\n",
        "main.py": "import nets.model\n",
    }
    done = ported(files)
    assert (done.texts, done.lines("todo")) == (files, [1])


@pytest.mark.parametrize(
    "text",
    [
        "def scale(edges):\n    return edges.values() * 2\n",
        "class Meter:\n    def __nonzero__(self):\n        return False\n",
        "class Step:\n    def __cmp__(self, other):\n        return 0\n",
        "best = None\nfor loss in losses:\n    if loss < best:\n        best = loss\n",
    ],
)
def test_what_python_3_may_mean_otherwise_is_a_todo_where_the_version_is_unknown(text):
    port, todos = guessed(text)
    assert port == text and len(todos) == 1


@pytest.mark.parametrize(
    "text",
    [
        "def shared(a, b):\n    return a.keys() & b.keys()\n",
        "def weights(edges):\n    kept = edges.values()\n    return kept[0], kept.sum()\n",
        "import numpy as np\ngrid = np.mgrid[0 : 1 : 1 / 4], np.random.gamma(shape=1 / 2)\n",
        "from builtins import *\nname, half, rows = input(), round(2.5), zip(a, b)\n",
        "count = int(input())\ninput('Press enter')\n",
    ],
)
def test_what_only_works_as_it_stands_is_left_alone(text):
    assert guessed(text) == (text, [])
    assert "/" in text or ported(text).text == text


def test_values_are_followed_into_other_files(tmp_path):
    files = {
        "main.py": "from rows import *\nprint len(kept([0, 1, 2])), half(5), move(async=2)\n",
        "rows.py": "kept = lambda xs: filter(None, xs)\nhalf = lambda n: n / 2\ndef move(async): return async\n",
    }
    assert output_of(ported(files).texts, tmp_path) == "2 2 2\n"


def test_a_function_of_scipy_that_is_handed_on_is_defined_once(tmp_path):
    files = {
        "main.py": "from utils import *\nprint(imresize([[0, 0.5]], (1, 2)).tolist())\n",
        "utils.py": "from scipy.misc import imresize\n",
    }
    done = rewrite(files, "1.0")
    assert output_of(done.texts, tmp_path) == "[[0, 255]]\n"
    assert done.texts["main.py"] == files["main.py"]


def test_a_wrapper_with_the_name_of_scipys_function_does_not_call_itself(tmp_path):
    text = "import scipy.misc\ndef imresize(a):\n    return scipy.misc.imresize(a, (1, 2))\n"
    done = rewrite(text + "print(imresize([[0, 0.5]]).tolist())\n", "1.0")
    assert output_of(done.texts, tmp_path) == "[[0, 255]]\n"


def test_guessed_python_is_only_suggested_by_a_quotient_that_must_be_an_integer():
    assert guessed("half = len('abc') / 2\n") == ("half = len('abc') / 2\n", [])
    text = "half = len('abc') / 2\nmiddle = 'abc'[len('abc') / 2]\n"
    assert guessed(text) == (text.replace("/ 2]", "// 2]"), [1])


def test_guessed_python_lists_only_what_would_fail():
    assert guessed("first = map(abs, [1])[0]\n") == ("first = list(map(abs, [1]))[0]\n", [])
    assert guessed("kept = filter(None, [1])\nfor step in (1, 2):\n    sum(kept)\n")[1] == [1]
    assert guessed("pairs = zip('a', 'b')\nwhile True:\n    next(pairs)\n")[1] == []


def test_strings_keep_their_value():
    rng = random.Random(0)
    parts = ["a", " ", "\\d", "\\.", "\\n", "\\\\", "\\'", "\\x41", "\\0", "\\8", "#"]
    literals = [f"{rng.choice(['', 'b', 'r', 'u'])}'{''.join(rng.choices(parts, k=4))}'" for _ in range(200)]
    text = f"values = [{', '.join(literals)}]\n"
    old, new = {}, {}
    with warnings.catch_warnings(action="ignore"):
        exec(text, old)
    port = rewrite(text, "1.0").text
    with warnings.catch_warnings(action="error"):
        exec(port, new)
    assert new["values"] == old["values"]


def test_print_spaces_values_as_python_2_did():
    rng = random.Random(0)
    lines, expected, soft = [], "", False
    for last in [False] * 150 + [True]:
        values = rng.choices(["a", "b\n", "c\t", "d ", 1], k=rng.randint(1, 3))
        comma = not last and rng.random() < 0.5
        lines.append(f"print {', '.join(map(repr, values))}{',' * comma}\n")
        for value in map(str, values):
            expected += " " * soft + value
            soft = value[-1] not in "\n\t"
        expected, soft = expected + "\n" * (not comma), soft and comma
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(ported("".join(lines)).text, {})
    assert printed.getvalue() == expected
