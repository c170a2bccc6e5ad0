"""The models of torch's functions, held to the installed torch: every call that it accepts must fit the inference."""

import warnings

import pytest
import torch

from fixers.analysis.hints import dtype_class
from fixers.analysis.library import registry
from fixers.analysis.library.layers import SIGNATURES
from fixers.analysis.values import Array, Items, Scalar, Stream, Tensor, Unknown
from fixers.syntax import nodes as n
from tests.support.rewriting import analysed

SET_UP = """
import numpy as np
import torch
from torch import nn
import torch.nn.functional as F
x = torch.rand(2, 3)
i = torch.ones(2, 3).long()
m = x > 0.5
v = torch.rand(3)
square = torch.eye(3)
cube = torch.rand(2, 3, 3)
image = torch.rand(2, 3, 6, 6)
volume = torch.rand(2, 3, 4, 4, 4)
ids = torch.tensor([0, 1])
one = torch.rand(1, 1)
"""
RECEIVERS = ["x", "i", "m", "v", "square", "cube", "one", "ids"]
ARGUMENTS = [
    "",
    "0",
    "1",
    "-1",
    "2.5",
    "0, 1",
    "1, 0",
    "1, True",
    "3, 2",
    "2, 3",
    "x",
    "v",
    "i",
    "m",
    "square",
    "cube",
    "m, 0",
]
ARGUMENTS += [
    "0, 0, 1",
    "0, ids",
    "1, i",
    "1, i, x",
    "0, ids, x",
    "0, ids, 1",
    "x, x",
    "m, x",
    "x, 0.5",
    "x, square",
    "x, v",
    "square, v",
]
ARGUMENTS += [
    "cube, cube",
    "2, 0, 1",
    "0, 1, 2",
    "2, 0, 1.0",
    "(2, 3), 1",
    "[1, 2]",
    "(0,)",
    "torch.long",
    "dim=1, keepdim=True",
]
NEEDS_A_GPU = {"cuda", "pin_memory"}
ONLY_RAISE_THAT_THEY_ARE_REMOVED = ["cholesky", "eig", "qr", "symeig"]

CONSTRUCTORS = [
    "",
    "3",
    "2",
    "3, 4",
    "3, 4, 3",
    "3, 4, 3, 2, 1",
    "1, 3",
    "0.5",
    "3, 4, bidirectional=True",
    "reduction='none'",
    "3, 1",
    "nn.TransformerEncoderLayer(3, 1), 1",
    "nn.TransformerDecoderLayer(3, 1), 1",
]
INPUTS = ["x", "cube", "image", "volume", "ids", "x, x", "x, ids", "x, i", "x, x, x", "x, x, ids", "v, v, v"]
INPUTS += ["cube, cube", "cube, cube, cube", "image, image.long()", "volume, volume.long()"]
FUNCTION_ARGUMENTS = [*INPUTS, "x, 1", "image, 2", "cube, 2", "volume, 2", "x, square", "ids, square", "image, (1, 1)"]
FACTORY_ARGUMENTS = [
    "3",
    "2, 3",
    "(2, 3)",
    "0, 4",
    "0, 1, 5",
    "0., 2",
    "[1, 2]",
    "[[0.5]]",
    "x",
    "i",
    "x.size()",
    "(2,), 1",
]
FACTORY_ARGUMENTS += ["np.ones((2, 1))", "5, (2,)", "[x, x]", "[x, x], 1", "m, x, x", "2, dtype=torch.long", "v, v"]
OPERATORS = [
    f"{a} {op} {b}"
    for op in ["+", "-", "*", "/", "//", "%", "**", "&", "<", "@"]
    for a in "xim"
    for b in ("v", "i", "m", "2", "0.5")
]
INDICES = [
    "0",
    "0, 1",
    ":, 0",
    "..., None",
    "None",
    ":1",
    "ids",
    "ids, ids",
    ":, ids",
    "[0, 1]",
    "1:, ..., 0",
    "m",
    "-1, :2",
]


def fits(real, value):
    return any(_fits(real, atom) for atom in value.atoms)


def _fits(real, atom):
    if type(atom) is Unknown:
        return True
    if type(atom) in (Tensor, Array):
        if not hasattr(real, "shape") or isinstance(real, torch.Tensor) != (type(atom) is Tensor):
            return False
        sizes = (
            atom.shape is None
            or len(atom.shape) == len(real.shape)
            and all(a in (None, b) for a, b in zip(atom.shape, real.shape))
        )
        return sizes and atom.dtype in (None, dtype_class(str(real.dtype)))
    if type(atom) is Items:
        return isinstance(real, tuple) and len(real) == len(atom.items) and all(map(fits, real, atom.items))
    if type(atom) is Stream:
        return isinstance(real, tuple) and all(fits(part, atom.element) for part in real)
    if type(atom) is Scalar:
        kind = {"none": type(None), "int": int, "float": float, "bool": bool, "str": str}[atom.type]
        return isinstance(real.item() if atom.numpy else real, kind) and atom.const in (None, real)
    return not isinstance(real, torch.Tensor)


def check(expressions):
    """Return the expressions that torch accepts, after checking each."""
    space, results = {}, {}
    exec(SET_UP, space)
    with warnings.catch_warnings(action="ignore"):
        for expression in expressions:
            try:
                results[expression] = eval(
                    expression, {name: it.clone() if torch.is_tensor(it) else it for name, it in space.items()}
                )
            except Exception:
                continue
    facts, module = analysed(SET_UP + "\n".join(results) + "\n", "2.14", hints=False)
    inferred = [facts.value(each.value) for each in module.statements if isinstance(each, n.ExprStatement)]
    assert facts.failures == {}
    assert [text for (text, real), value in zip(results.items(), inferred) if not fits(real, value)] == []
    return list(results)


def test_tensor_methods():
    names = sorted(registry.tensor_op.exact.keys() - NEEDS_A_GPU - {"backward"})
    accepted = check(
        f"({receiver}.clone()).{name}({arguments})"
        for name in names
        for receiver in RECEIVERS
        for arguments in ARGUMENTS
    )
    tried = {text.split(")).")[1].partition("(")[0] for text in accepted}
    assert [
        name for name in names if name not in tried and hasattr(torch.Tensor, name)
    ] == ONLY_RAISE_THAT_THEY_ARE_REMOVED


def test_layers():
    names = [name.removeprefix("torch.") for name in SIGNATURES]
    accepted = check(f"{name}({made})({given})" for name in names for made in CONSTRUCTORS for given in INPUTS)
    assert {text.partition("(")[0] for text in accepted} == set(names)


def test_functions_and_factories():
    names = [name for name in registry.function.exact if name.startswith(("torch.", "numpy.")) and name.count(".") == 1]
    names = [name.replace("numpy", "np") for name in names if not name.endswith(("save", "load", "txt"))]
    functional = [name for name in registry.function.exact if name.startswith("torch.nn.functional.")]
    calls = [f"{name}({arguments})" for name in names for arguments in FACTORY_ARGUMENTS]
    assert len(check(calls + [f"{name}({arguments})" for name in functional for arguments in FUNCTION_ARGUMENTS])) > 500


@pytest.mark.parametrize(
    "expressions", [OPERATORS, [f"{t}[{index}]" for t in ("x", "cube", "i.numpy()") for index in INDICES]]
)
def test_operators_and_indexing(expressions):
    assert len(check(expressions)) > len(expressions) / 2
