"""Whether a result ends up where only an integer will do."""

import re
from collections.abc import Callable

from fixers.analysis.values import Container, Items
from fixers.context import Context, remembered
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_ALL_INTEGERS = re.compile(
    r"builtins\.(x?range|chr|unichr)|six\.moves\.x?range|tqdm\.trange|random\.randrange"
    r"|torch\.(zeros|ones|empty|rand|randn|randperm|eye|Size)|numpy\.(zeros|ones|empty|eye|random\.(rand|randn))"
    r"|torch\.nn\.(Linear|Bilinear|Conv\w+|\w*Pool\dd|Embedding\w*|(LSTM|GRU|RNN)(Cell)?|PixelShuffle|Re\w+Pad\dd|ZeroPad2d)"
    r"|torchvision\.transforms\.(CenterCrop|RandomCrop|Resize|Scale)"
)
_SIZES_IF_SEVERAL = re.compile(r"torch\.(cuda\.)?\w*Tensor")
_FIRST_IS_INTEGER = re.compile(r"torch\.nn\.\w+Norm(\dd)?|(torch|numpy)\.full|numpy\.random\.permutation")
_LATER_ARE_INTEGERS = re.compile(
    r"torch\.(narrow|split|chunk|topk|reshape)|numpy\.(reshape|tile|repeat|split|array_split)|random\.sample"
    r"|itertools\.islice|torch\.nn\.functional\.\w*pool\dd|torch\.utils\.data\.DataLoader"
)
_METHODS = {"view", "reshape", "narrow", "expand", "repeat", "resize_", "chunk", "topk", "unfold", "select", "split"}
_METHODS |= {"new_zeros", "new_ones"}
_KEYWORDS = {"padding", "stride", "kernel_size", "dilation", "groups", "batch_size", "hidden_size", "input_size"}
_KEYWORDS |= {"in_channels", "out_channels", "in_features", "out_features", "num_features", "embedding_dim", "size"}
_KEYWORDS |= {"num_layers", "output_padding", "num_workers", "shape"}
_GRIDS = {f"numpy.{name}" for name in ("mgrid", "ogrid", "r_", "c_")}
_RATES_FROM = {
    "LSTM": 3,
    "GRU": 3,
    "RNN": 3,
    "Embedding": 3,
    "EmbeddingBag": 2,
    "FractionalMaxPool2d": 2,
    "LPPool2d": 0,
}
"""The position from which a layer's arguments may be fractions."""


@remembered
def needs_integer(node: Node, context: Context, depth: int = 4) -> bool:
    """As an index, a size, a bound of a range or a layer's argument, perhaps after more integer arithmetic."""
    return depth > 0 and any(_demands(use, context, depth) for use in {node, *context.facts.uses(node)})


@remembered
def always_needs_integer(node: Node, context: Context, depth: int = 4) -> bool:
    """The same as a proof: for each caller that gets the result, and not by way of a shared container."""
    facts, function = context.facts, node.enclosing(n.FunctionDef, n.Lambda)
    if depth and _demands(node, context, depth, always_needs_integer):
        return True
    reached = facts.appearances(node) if depth else []
    pooled = {each.site for each in reached if _is_pooled(each, node, context)}
    uses = (use for use in facts.uses(node) if not pooled or not _shares_origins(use, node, context))
    demanding = [use for use in uses if _demands(use, context, depth, always_needs_integer)] if depth else []
    calls = [each for each in reached if function in facts.callees(each)]
    if len(calls) < 2 or function and any(function.contains(use) for use in demanding):
        return bool(demanding)
    return all(always_needs_integer(call, context, depth - 1) for call in calls)


def _is_pooled(place: Node, node: Node, context: Context) -> bool:
    """Whether it is read from a list or dict whose items the analysis does not tell apart."""
    taken = isinstance(place, n.Subscript) or isinstance(place, n.Call) and place.method in ("get", "pop")
    return taken and not is_stored(place) and _shares_origins(place, node, context)


def _shares_origins(place: Node, node: Node, context: Context) -> bool:
    return any(each is not node and not context.facts.callees(each) for each in context.facts.origins(place))


def _demands(use: Node, context: Context, depth: int, further: Callable[..., bool] = needs_integer) -> bool:
    match parent := use.parent:
        case n.Slice():
            subscript = parent.enclosing(n.Subscript)
            return subscript is not None and not _takes_fractions(subscript.value, context)
        case n.Subscript() if use is parent.index and not _takes_fractions(parent.value, context):
            indexed = context.value(parent.value)
            maybe_dict = indexed.unknown and is_stored(parent) and further is not needs_integer
            return not any(each.kind == "dict" for each in indexed.of(Container)) and not maybe_dict
        case n.Tuple() | n.List():
            return _demands(parent, context, depth, further) or further(parent, context, depth - 1)
        case n.UnaryOp(label="-"):
            return further(parent, context, depth - 1)
        case n.BinOp(label="+" | "-" | "*" | "//" | "%" | "/"):
            other = context.value(parent.left if use is parent.right else parent.right)
            if other.only(Container, Items) or other.is_scalar("str"):
                return parent.label == "*"
            return not other.is_scalar("float") and not other.tensors and further(parent, context, depth - 1)
        case n.Argument(parent=n.Call() as call):
            if context.name(call.func) in ("builtins.min", "builtins.max"):
                return len(call.args) > 1 and further(call, context, depth - 1)
            return _takes_integer(call, parent, context)
    return False


def _takes_fractions(indexed: Node, context: Context) -> bool:
    """NumPy's grids, the labels of a pandas frame, and whatever the project's own `__getitem__` takes."""
    own = not context.value(indexed).unknown and context.facts.defines(indexed, "__getitem__")
    by_label = isinstance(indexed, n.Attribute) and indexed.label in ("loc", "at", "ix")
    return own or by_label or context.name(indexed) in _GRIDS


def _takes_integer(call: n.Call, argument: n.Argument, context: Context) -> bool:
    name = context.name(call.func) or ""
    if argument.label:
        gamma = argument.label == "shape" and name.startswith("numpy.random.")
        return argument.label in _KEYWORDS and name.startswith(("torch.", "numpy.")) and not gamma
    if _ALL_INTEGERS.fullmatch(name):
        counts = _RATES_FROM.get(name.rpartition(".")[2])
        return counts is None or call.arguments.index(argument) < counts
    if _SIZES_IF_SEVERAL.fullmatch(name) or not name and call.method == "new":
        return len(call.args) > 1
    if name:
        return bool((_FIRST_IS_INTEGER if argument is call.arguments[0] else _LATER_ARE_INTEGERS).fullmatch(name))
    return call.method in _METHODS and not (call.receiver and context.facts.defines(call.receiver, call.method or ""))
