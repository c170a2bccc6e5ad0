"""What in a project would notice that its weight norm has become a parametrization."""

import re
from collections.abc import Iterator

from fixers.context import Context
from fixers.queries.origins import readers
from fixers.queries.saved_files.saves import MODULE, all_saves
from fixers.queries.uses import indexed_by
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_OLD_NAME = re.compile(r"Norm|(\S*weight\w*|\S*\}|\S*%s)?_[gv]")
_LAYERS = re.compile(r"Conv|Linear|Embedding|LSTM|GRU|RNN")


def objections(context: Context, removes: bool) -> Iterator[str]:
    """Each starts with its place. `removes` says that the project takes the norm off again."""
    project = context.facts.project
    for save in context.once("saves", lambda: all_saves(context)):
        if MODULE in save.holds:
            yield f"{save.where} saves a whole module, which a parametrization refuses"
    for number, summary in enumerate(project.summaries):
        for node in project.file(number).nodes if summary.uses("torch") else ():
            if why := _objection(node, context, removes):
                yield f"{summary.path}:{node.line} {why}"


def _objection(node: Node, context: Context, removes: bool) -> str:
    match node:
        case n.Name(label="WeightNorm") | n.Attribute(label="WeightNorm" | "_forward_pre_hooks"):
            return "" if context.value(node).every(_is_own) else "works with the old hook itself"
        case n.String(value=str(text)) if _OLD_NAME.fullmatch(text):
            return "goes by the old names"
        case n.Attribute(label="weight_g" | "weight_v") if is_stored(node):
            return "assigns to a part of the old weight"
        case n.Call(method="children" | "named_children"):
            return "walks the children of layers, and a parametrization is one more"
        case n.Call(func=n.Name(label="hasattr"), args=[_, n.String(value="weight")]) if not isinstance(
            node.parent, n.BoolOp
        ):
            return "looks for layers with a `weight`, and the parametrization's holder has one too"
        case n.Compare(label="==" | "is" | "in") if _LAYERS.search(node.right.text) and _is_exact_class(node.left):
            return "tests the exact class of a layer, which a parametrization changes"
        case n.For(iterable=n.Call(method="named_parameters"), target=n.Tuple(children=[name, _])):
            keyed = any(indexed_by(use) for use in readers(name))
            return "looks parameters up by their names, which change" * keyed
        case n.Call() if context.name(node.func) == "torch.jit.script":
            return "scripts a module"
        case n.Call() if removes and context.name(node.func) == "copy.deepcopy":
            return "copies a module, and removing a parametrization from one copy breaks the others"
    return ""


def _is_own(atom: object) -> bool:
    return getattr(atom, "tag", "") == "class"


def _is_exact_class(node: Node) -> bool:
    return node.text.startswith("type(") or node.label in ("__name__", "__class__", "classname")
