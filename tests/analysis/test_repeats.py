"""Skipping a statement whose inputs are the same must change nothing that the analysis finds."""

import random
from pathlib import Path

import pytest

from fixers.analysis import expressions, values
from fixers.analysis.repeats import Repeats
from fixers.syntax import nodes as n
from tests.support.rewriting import analysed

PROGRAMS = sorted((Path(__file__).parents[1] / "fixtures/programs").glob("*/main.py"))
STEPS = [
    "{a} = {b}",
    "{a} = {b} + {c}",
    "{a} = torch.zeros(2)",
    "{a} = 1.5",
    "{a} = ({b}, {c})",
    "{a}, {b} = {b}, {a}",
    "{a} = [it for it in box.all]",
    "{a} = box.held",
    "box.held = {a}",
    "box.all.append({a})",
    "{a} = same({b})",
    "{a} = peek()",
    "poke({a})",
    "{a} = outside().feed({b})",
    "{a} = Box()",
    "{a} = next(produce({b}))",
    "{a}.unsqueeze_(0)",
    "if {a} is None: {b} = 'text'",
]
START = """import torch
class Box:
    def __init__(self): self.held, self.all = 0, []
    def feed(self, x): self.held = x
def same(x): return x
def peek(): return a
def poke(x):
    global c
    c = x
def produce(x):
    yield x
    yield box.held
box, a, b, c = Box(), None, 1, 'c'
"""


def generated(seed):
    draw = random.Random(seed)
    steps = [draw.choice(STEPS).format(**dict(zip("abc", draw.sample("abc", 3)))) for _ in range(9)]
    return START + "while flip():\n" + "".join(f"    {step}\n" for step in steps)


def found_in(text):
    facts, module = analysed(text, "1.0")
    assert not facts.failures

    def told(node):
        kinds = {(type(it).__name__, getattr(it, "dtype", 0), getattr(it, "type", 0)) for it in facts.value(node).atoms}
        return kinds, {it.site for it in facts.origins(node)}

    return list(map(told, module.walk()))


@pytest.mark.parametrize(
    "text",
    [*map(generated, range(25)), *(path.read_text("latin-1") for path in random.Random(0).sample(PROGRAMS, 6))],
    ids=range(31),
)
def test_the_same_is_found_without_skipping(text, monkeypatch):
    skipping = found_in(text)
    monkeypatch.setattr(Repeats, "run", lambda self, frame, node, work: work(frame, node))
    assert skipping == found_in(text)


def test_a_statement_that_no_turn_affects_runs_once(monkeypatch):
    calls, evaluate = [], expressions._EVALUATE[n.Call]
    monkeypatch.setitem(
        expressions._EVALUATE, n.Call, lambda frame, node: calls.append(node.text) or evaluate(frame, node)
    )
    analysed("x = 0\nwhile x:\n    size = len('text')\n    x = str(x)\n", hints=False)
    assert calls.count("len('text')") == 1 < calls.count("str(x)")


def test_a_long_table_keeps_every_entry():
    count = values.MAX_JOINED * 10
    facts, module = analysed(f"for key, entry in [{'(1, 2), ' * count}(1, 'last')]:\n    entry\n")
    entry = module.children[0].body.children[0].children[0]
    assert {it.type for it in facts.value(entry).atoms} == {"int", "str"}
    assert len([it for it in facts.origins(entry) if isinstance(it, n.Number)]) == count
