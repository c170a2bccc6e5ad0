"""What is worked out from the source alone."""

import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fixers.analysis.facts import analyse_default_run
from fixers.dating.ranges import Dating
from fixers.releases.era import Era
from migrate.project.tree import Tree
from migrate.verify.modules.definitions import loading_plans
from migrate.verify.modules.hints import depths, hints_for
from migrate.verify.modules.project import ModuleIndex

NET = """\
import torch
from torch import nn
class Net(nn.Module):
    def forward(self, x):
        return x * SCALE
"""


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    empty = tmp_path_factory.mktemp("empty")
    return lambda **files: ModuleIndex(
        Tree(empty, {f"{name}.py": textwrap.dedent(text).encode() for name, text in files.items()})
    )


def hints_of(project, name="Net"):
    facts = analyse_default_run(project.linked, dict.fromkeys(project.modules, Dating.exactly(Era((0, 3), (2, 7)))))
    return hints_for(next(target for target in project.targets if target.name == name), project, facts)


def lines_that_run(project, path):
    skip = loading_plans(project)[path]["skip"]
    lines = enumerate(project.modules[path].file.text.splitlines(), 1)
    return [text.strip() for number, text in lines if not any(first <= number <= last for first, last in skip)]


def test_classes_are_found_by_what_their_bases_mean(read):
    project = read(
        base="import torch.nn as tnn\nclass Base(tnn.Module): pass\nclass Plain(object): pass\n",
        main="""
        from torch.autograd import Function as F
        from torch.nn.modules.loss import _Loss
        from torch.utils.data import Dataset
        from sympy import Function
        from base import Base as Root, Plain
        class Child(Root): pass
        class Op(F): pass
        class Loss(_Loss): pass
        class Data(Dataset): pass
        class Symbolic(Function): pass
        class Other(Plain): pass
        """,
    )
    found = {target.name: target.kind for target in project.targets}
    assert found == {"Base": "module", "Child": "module", "Op": "function", "Loss": "module"}


def test_a_file_that_does_not_parse_is_named(read):
    assert list(read(main=NET, broken="def (:").unread) == ["broken.py"]


def test_only_what_the_classes_read_is_loaded(read):
    script = """\
import visdom, argparse
import gym
parser = argparse.ArgumentParser()
parser.add_argument('--scale', default=2)
args = parser.parse_args()
shutil.rmtree(args.out)
if args.scale:
    SCALE = args.scale
    print(SCALE)
x = load_everything()
for epoch in range(10):
    Net()(x).sum().backward()
"""
    kept = lines_that_run(read(main=NET + script), "main.py")[5:]
    assert kept == [script.splitlines()[number].strip() for number in (0, 2, 3, 4, 6, 7)]


@pytest.mark.parametrize(
    "statement",
    [
        "SCALE = run()",
        "SCALE = Trainer().best",
        "SCALE = estimator.fit(data)",
        "for step in range(9): SCALE = optimizer.step()",
    ],
)
def test_training_is_left_out_even_if_a_class_needs_its_result(read, statement):
    helpers = "def epoch(): loss.backward()\ndef run(): epoch()\nclass Trainer:\n    def __init__(self): run()\n"
    project = read(helpers=helpers, main=f"{NET}from helpers import *\n{statement}\n")
    assert statement not in lines_that_run(project, "main.py")


def test_what_another_file_imports_is_loaded(read):
    project = read(settings="SCALE = 2\nUNUSED = load()\n", main="from settings import SCALE\n" + NET)
    assert lines_that_run(project, "settings.py") == ["SCALE = 2"]


def test_call_sites_give_arguments(read):
    script = """
    import argparse
    from torch.autograd import Variable
    parser = argparse.ArgumentParser()
    parser.add_argument('-w', '--hidden-size', default=12)
    args = parser.parse_args()
    CONFIGS = {'small': [1, 2]}
    def make(name):
        return Net(args.hidden_size / 5, CONFIGS[name], Net, unknown(), act=nn.Tanh)
    make('small')
    net = Net(1).cuda()
    net(Variable(torch.randn(2, 7)).cuda())
    """
    project = read(main=NET + textwrap.dedent(script))
    hints = hints_of(project)
    positional = [("code", "2"), ("code", "[1, 2]"), ("code", "Net"), None]
    assert (positional, {"act": ("code", "torch.nn.Tanh")}) in hints["init"]
    assert hints["call"][0] == ([("floats", [2, 7])], {})


def test_an_object_is_followed_to_where_it_was_made(read):
    parts = "class Memory:\n    def __init__(self, rows, width=2): pass\ndef build(n): return Memory(2 * n)\n"
    hints = hints_of(read(parts=parts, main=NET + "import parts as p\nNet(p.build(3), nn.Embedding(len(words), 4))\n"))
    assert hints["init"][0][0] == [("made", "Memory", [("rows", ("code", "6"))]), ("code", "torch.nn.Embedding(8, 4)")]
    assert hints["own"]["Memory"]["parameters"] == [("rows", True), ("width", False)]


def test_a_class_is_tried_after_those_that_build_it(read):
    project = read(main=NET + "class Outer(nn.Module):\n    def __init__(self): self.inner = Net()\n")
    assert depths(project) == {"main.py:Net:0": 1, "main.py:Outer:0": 0}


ATOMS = st.sampled_from(["a", "b", "2", "0", "-1", "99999", "'x'", "[a]", "(b, 3)", "None", "args.n"])
EXPRESSIONS = st.recursive(
    ATOMS,
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from(["+", "*", "/", "**", "%"]), inner)
        | st.builds("{}[{}]".format, inner, inner)
        | st.builds("len({})".format, inner)
    ),
    max_leaves=8,
)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(first=EXPRESSIONS, second=EXPRESSIONS)
def test_any_expression_gives_a_short_hint_or_none(read, first, second):
    project = read(main=f"{NET}a = {first}\nb = {second}\nNet(b)\n")
    [([hint], _)] = hints_of(project)["init"]
    assert hint is None or len(hint[1]) < 1000
