"""What a variable is called, and what a comment says, decide nothing."""

import ast
import random
import re

import pytest

from fixers.engine.catalogue import catalogue
from tests.support.fixtures import FOLDER, read
from tests.support.rewriting import rewrite

FAMILIES = ("autograd", "gradients", "optim", "scalars", "checkpoints", "speed", "timing")
MISLEADING = [
    "optimizer",
    "scheduler",
    "opt",
    "parameters",
    "no_grad",
    "sample",
    "choice",
    "cuda",
    "synchronize",
    "sparse",
    "momentum",
    "grad",
]


def respelt(text, seed):
    """Each variable gets another name, some of them misleading, and the file gets a misleading comment."""
    nodes = list(ast.walk(ast.parse(text)))
    names = [(it, it.id if isinstance(it, ast.Name) else it.arg) for it in nodes if isinstance(it, ast.Name | ast.arg)]
    bound = {name for it, name in names if not isinstance(getattr(it, "ctx", None), ast.Load)}
    bound -= {it.arg for it in nodes if isinstance(it, ast.keyword)} | {"self", "_"}
    bound -= {name for it in nodes if isinstance(it, ast.Global | ast.Nonlocal) for name in it.names}
    bound -= {it.attr for it in nodes if isinstance(it, ast.Attribute)} | {getattr(it, "name", "") for it in nodes}
    fresh = [word for word in MISLEADING if not re.search(rf"\b{word}\b", text)] + [f"v{i}" for i in range(len(bound))]
    new = dict(zip(random.Random(seed).sample(sorted(bound), len(bound)), fresh))
    lines = text.split("\n")
    for node, name in sorted(names, key=lambda pair: -pair[0].col_offset):
        line, start = lines[node.lineno - 1], node.col_offset
        lines[node.lineno - 1] = line[:start] + new.get(name, name) + line[start + len(name) :]
    return "\n".join(lines) + f"# {' '.join(MISLEADING)} param_groups inplace\n"


@pytest.mark.parametrize("rule", [rule.name for rule in catalogue().values() if rule.family in FAMILIES])
def test_renaming_changes_no_finding(rule):
    for path in sorted([*(FOLDER / rule).glob("*before.py"), *(FOLDER / rule).glob("*stays.py")]):
        text = read(path)
        torch = re.match(r"# torch ([\d.]+)", text)[1]
        before, after = (
            sorted((it.line, it.status) for it in rewrite(each, torch, select=[rule]).plan.findings)
            for each in (text, respelt(text, path.name))
        )
        assert before == after, path
