"""Made-up items in place of those of a Dataset whose loading code cannot be satisfied with made-up files."""

from __future__ import absolute_import

import ast
import itertools
import re

from .. import hooks
from ..stand_ins import contents, ledger

MYPY = False
if MYPY:
    from typing import Any

    from ..modules.specs import Spec

MOST_REPAIRS = 6
_TENSOR = re.compile(r"(floats|positive|integers|weights)\((.*?\][^)]*)\)")


def replace(kind, item):
    # type: (Any, str) -> Any
    """`item` is code in the terms of the module search, such as `floats([3, 32, 32]), integers([], 2)`."""
    from ..modules.specs import RecipeValues

    def build(native, self, *args, **kwargs):
        # type: (Any, Any, *Any, **Any) -> None
        ledger.tell("dataset", kind.__name__, item=item)
        try:
            native(self, *args, **kwargs)
        except (Exception, SystemExit):
            ledger.tell("constructor", kind.__name__)

    def get(self, index):
        # type: (Any, int) -> Any
        if index >= contents.LINES:
            raise IndexError(index)
        return RecipeValues({}, int(index), "uint8", lambda tensor: tensor)(item)

    hooks.wrap(kind, "__init__", build)
    kind.__getitem__, kind.__len__ = get, lambda self: contents.LINES
    return kind


def explain_mismatches(torch):
    # type: (Any) -> None
    """Have torch's layers say which shape they want."""
    from ..modules import layers

    def build(native, layer, *args, **kwargs):
        # type: (Any, Any, *Any, **Any) -> None
        native(layer, *args, **kwargs)
        layers.watch(layer)

    hooks.wrap(torch.nn.Module, "__init__", build)


def repaired(item, error, batch):
    # type: (str, BaseException, int) -> list[tuple[float, str]]
    """Other items that may cure the error, with their costs. The module search thinks in batches."""
    from ..modules.repairs import repairs
    from ..modules.specs import is_sensible, render, shape_of, with_shape

    state = {}  # type: dict[tuple[str, str], Spec]
    for found in _TENSOR.finditer(item):
        arguments = ast.literal_eval("({0},)".format(found.group(2)))
        state["call", str(found.start())] = (found.group(1), (batch,) + tuple(arguments[0])) + arguments[1:]

    def written(specs):
        # type: (dict[tuple[str, str], Spec]) -> str
        rows = {slot[1]: with_shape(spec, (shape_of(spec) or ())[1:]) for slot, spec in specs.items()}
        return _TENSOR.sub(lambda found: render(rows[str(found.start())]), item)

    changes, offers = list(repairs(state, error)), {}  # type: tuple[list[Any], dict[str, float]]
    if str(error).startswith("Linear takes"):  # the first guess is an image, and this wants a row of numbers
        row = (batch, vars(error)["wanted"][-1])
        changes += [(0.0, {slot: ("floats", row)}) for slot in state if state[slot][1] == vars(error)["got"]]
    shown = [ast.literal_eval(text) for text in re.findall(r"Size\((\[[\d, ]+\])\)", str(error))]
    for got, wanted in itertools.permutations(shown[:2], 2):
        alike = [slot for slot in state if state[slot][1][1:] == tuple(got[1:])]
        changes += [(0.0, {slot: with_shape(state[slot], [batch] + wanted[1:])}) for slot in alike]
    if "must match the size" in str(error):  # a target that was taken for a class may be like the input
        inputs = [spec for spec in state.values() if spec[0] == "floats"][:1]
        changes += [(0.0, {slot: spec}) for spec in inputs for slot in state if state[slot][1] == (batch,)]
    for cost, change in sorted(changes, key=lambda repair: repair[0]):
        if all(is_sensible(spec) and (shape_of(spec) or ())[:1] == (batch,) for spec in change.values()):
            offers.setdefault(written(dict(list(state.items()) + list(change.items()))), cost)
    return sorted((cost, text) for text, cost in offers.items() if text != item)[:MOST_REPAIRS]
