import os
import subprocess
import sys

import pytest

from fixers.analysis import statements
from fixers.analysis.observation import Observation
from fixers.analysis.values import MAX_ATOMS, Ref, Scalar, Value, items, join
from fixers.syntax import nodes as n
from tests.support.programs import FOLDER
from tests.support.rewriting import analysed, rewrite

IMPORTS = "import numpy as np\nimport torch\nfrom torch import nn\nfrom torch.autograd import Variable\n"


def probed(text, torch="1.0", python="3.6", **others):
    """The facts and the argument of `probe(...)`."""
    facts, module = analysed(
        {"main.py": IMPORTS + text, **{f"{name.replace('__', '/')}.py": each for name, each in others.items()}},
        torch,
        python,
    )
    return facts, next(call.args[0] for call in module.find(n.Call) if call.func.label == "probe")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("import torch.nn.functional as f\nprobe(f.relu)", "torch.nn.functional.relu"),
        ("from torch.autograd.variable import Variable as V\nW = V\nprobe(W)", "torch.autograd.Variable"),
        ("from torch.nn import *\nfrom os import *\nprobe(Linear)", "torch.nn.Linear"),
        ("from util import *\nprobe(F.relu)", "torch.nn.functional.relu"),
        ("import package.inner as i\nprobe(i.F)", "torch.nn.functional"),
        ("def f():\n    return lambda: probe(torch.ones)", "torch.ones"),
        ("def f(torch):\n    probe(torch.ones)", None),
        ("def f():\n    probe(nn.Linear)\n    nn = 1", None),
        ("class A:\n    nn = 1\n    def f(self):\n        probe(nn.Linear)", "torch.nn.Linear"),
        ("[nn for nn in ()]\nprobe(nn.Linear)", "torch.nn.Linear"),
        ("from graph import Variable\nprobe(Variable)", None),
        ("probe(len)", "builtins.len"),
    ],
)
def test_names(text, name):
    others = {
        "util": "import torch.nn.functional as F\n",
        "package__inner": "from util import F\n",
        "graph": "class Variable: pass\n",
    }
    facts, node = probed(text, **others)
    assert facts.name(node) == name


@pytest.mark.parametrize(
    ("text", "dtype", "rank"),
    [
        ("x = torch.ones(2)\nif c:\n    x = x.long()\nprobe(x)", None, 1),
        ("x = torch.ones(2)\nfor _ in c:\n    probe(x)\n    x = x.unsqueeze(0)", "float", None),
        (
            "class A:\n    def __init__(self):\n        self.m = torch.ones(2) > 0\n"
            "    def f(self):\n        probe(self.m)",
            "bool",
            1,
        ),
        ("d = {'a': torch.ones(2, 2), 'b': 1}\nprobe(d['a'])", "float", 2),
        ("l = []\nfor _ in c:\n    l.append(torch.arange(3))\nprobe(torch.stack(l))", "long", 2),
        ("def same(x):\n    return x\nsame(torch.ones(1, 1))\nprobe(same(torch.arange(2)))", "long", 1),
        ("from util import ids\nprobe(ids()[1])", "long", 1),
        (
            "class N(nn.Module):\n    def forward(self, x):\n        return x.view(1, 2, 3)\n"
            "probe(N().cuda()(torch.ones(6)))",
            "float",
            3,
        ),
        ("probe(nn.Sequential(nn.Embedding(3, 4), nn.Linear(4, 2))(torch.arange(2)))", "float", 2),
        (
            "from torch.utils import data\nclass D(data.Dataset):\n"
            "    def __getitem__(self, i):\n        return np.ones(3), i\n"
            "for x, y in data.DataLoader(D()):\n    probe(y)",
            "long",
            1,
        ),
        ("def f(criterion):\n    loss = criterion()\n    probe(loss)\n    loss.backward()", "float", 0),
        ("def f(table, ids):\n    probe(ids)\n    torch.ones(2, 2).gather(0, ids)", "long", 2),
        ("def f(x):\n    probe(x)\n    if x.dim() == 4:\n        nn.Conv2d(1, 1, 1)(x)", None, None),
        (
            "def f(x):\n    if isinstance(x, tuple):\n        return f(x[0])\n    return x\nprobe(f((torch.ones(2),)))",
            "float",
            1,
        ),
    ],
)
def test_dtype_and_rank(text, dtype, rank):
    facts, node = probed(text, util="import torch\ndef ids():\n    return 1, torch.randperm(3)\n")
    value = facts.value(node)
    assert (value.is_tensor, value.dtype, value.rank) == (True, dtype, rank)


def test_one_callers_use_says_nothing_of_anothers_value():
    text = "def load(x):\n    return x.fetch()\nnn.Conv2d(1, 1, 1)(load(a))\nprobe(load(b))"
    facts, node = probed(text)
    assert facts.value(node).rank is None


def test_the_two_kinds_of_tensor_in_0_3():
    facts, node = probed("v = Variable(torch.ones(3))\nprobe((v.sum(), v.data.sum()))", "0.3")
    of_variable, of_tensor = facts.items(facts.value(node))
    assert (of_variable.shape, of_variable.common("zero_dim")) == ((1,), True)
    assert of_tensor.atoms == {Scalar("float", boxed=True)}


@pytest.mark.parametrize(("python", "is_int"), [("2.7", True), ("3.6", False)])
def test_division_of_python_integers(python, is_int):
    facts, node = probed("probe(len(c) / 2)", python=python)
    assert facts.value(node).is_int == is_int


def test_what_a_run_saw_turns_a_to_do_into_an_edit():
    text = "import torch.nn.functional as F\ndef f(x):\n    return F.softmax(x)\n"
    span = text.rindex("x"), text.rindex("x") + 1

    def seen(*ranks):
        return {"main.py": {span: frozenset(Observation("tensor", "float32", (2,) * rank) for rank in ranks)}}

    assert rewrite(text, "1.0").lines("todo") == [3]
    assert "dim=0" in rewrite(text, "1.0", seen=seen(3)).text
    assert "dim=-1" in rewrite(text, "1.0", seen=seen(1, 2)).text
    assert rewrite(text, "1.0", seen=seen(2, 3)).lines("todo") == [3]


@pytest.mark.parametrize("kind", ["torch.optim.sgd.SGD", "torch_extras.Lamb", "torchy.Lamb", "own.Lamb"])
def test_watching_an_object_of_any_class_loses_no_edit(kind):
    text = "def resume(optimizer, other):\n    optimizer.load_state_dict(other.state_dict())\n"
    span = text.rindex("optimizer"), text.index(".load")
    seen = {"main.py": {span: frozenset([Observation("object", classes=(kind, "torch.optim.optimizer.Optimizer"))])}}
    assert "deepcopy" in rewrite(text, "1.0", seen=seen).text


def test_the_result_does_not_depend_on_the_hash_seed():
    script = (
        "from tests.support.programs import read_program; from tests.support.rewriting import analysed\n"
        "facts, module = analysed(read_program('t03-prog-seq2seq')[0])\n"
        "print([[type(a).__name__ for a in facts.value(node).ordered] for node in module.walk()])"
    )
    seeds = ({**os.environ, "PYTHONHASHSEED": seed} for seed in "12")
    first, second = (
        subprocess.check_output([sys.executable, "-c", script], env=env, cwd=FOLDER.parents[2]) for env in seeds
    )
    assert first == second


@pytest.mark.parametrize("salt", range(20))
def test_tuples_that_merge_past_the_limit_keep_the_left_side_however_they_hash(salt):
    left, right = (Value(frozenset(Ref(f"{side}{salt}.{i}") for i in range(MAX_ATOMS))) for side in "ab")
    assert join(items([left]), items([right])) == items([join(left, right)])
    assert join(left, right).atoms > left.atoms and join(left, right).unknown


def test_a_function_that_only_appends_does_not_run_again_as_the_list_grows(monkeypatch):
    runs, native = [], statements._return
    monkeypatch.setitem(statements._EXECUTE, n.Return, lambda *args: runs.append(1) or native(*args))
    facts, node = probed(
        "log = []\ndef note():\n    log.append(1)\n    return 0\nnote()\nlog.append('a')\nprobe(log[0])\n"
    )
    assert {atom.type for atom in facts.value(node).atoms} == {"int", "str"}
    assert len(runs) == 1


def test_deeply_nested_loops_do_not_double_the_work(monkeypatch):
    depth, paths, native = 19, [], statements._path
    monkeypatch.setattr(statements, "_path", lambda *args: paths.append(1) or native(*args))
    text = "x = torch.zeros(3).long()\n"
    text += "".join(f"{' ' * i}for _ in range(2):\n{' ' * i} n{i} = 0\n" for i in range(depth))
    text += " " * depth + "".join(f"n{i} += 1; " for i in range(depth)) + "probe(x); x = x.float()\n"
    facts, node = probed(text)
    assert {tensor.dtype for tensor in facts.value(node).tensors} == {"long", "float"}
    assert len(paths) < 10_000
