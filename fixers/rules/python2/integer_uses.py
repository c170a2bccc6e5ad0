"""Whether a result ends up where only an integer will do."""

import re

from fixers.analysis.values import Container, Items
from fixers.context import Context, remembered
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_ALL_INTEGERS = re.compile(
    r"builtins\.(x?range|chr|unichr)|six\.moves\.x?range|tqdm\.trange|random\.randrange"
    r"|torch\.(zeros|ones|empty|rand|randn|randperm|eye|Size)|numpy\.(zeros|ones|empty|eye|random\.(rand|randn))"
    r"|torch\.nn\.(Linear|Bilinear|Conv\w+|\w*Pool\dd|Embedding\w*|(LSTM|GRU|RNN)(Cell)?|PixelShuffle|Re\w+Pad\dd|ZeroPad2d)"
    r"|torchvision\.transforms\.(CenterCrop|RandomCrop|Resize|Scale)"
)
_FIRST_IS_INTEGER = re.compile(r"torch\.nn\.\w+Norm(\dd)?")
_LATER_ARE_INTEGERS = re.compile(
    r"torch\.(narrow|split|chunk|topk|reshape)|numpy\.(reshape|tile|repeat|split|array_split)|random\.sample"
    r"|itertools\.islice|torch\.nn\.functional\.\w*pool\dd|torch\.utils\.data\.DataLoader"
)
_METHODS = {"view", "reshape", "narrow", "expand", "repeat", "resize_", "chunk", "topk", "unfold", "select", "split"}
_METHODS |= {"new_zeros", "new_ones"}
_KEYWORDS = {"padding", "stride", "kernel_size", "dilation", "groups", "batch_size", "hidden_size", "input_size"}
_KEYWORDS |= {"in_channels", "out_channels", "in_features", "out_features", "num_features", "embedding_dim", "size"}
_KEYWORDS |= {"num_layers", "output_padding", "num_workers", "shape"}


@remembered
def needs_integer(node: Node, context: Context, depth: int = 4) -> bool:
    """As an index, a size, a bound of a range or a layer's argument, perhaps after more integer arithmetic."""
    return depth > 0 and any(_demands(use, context, depth) for use in {node, *context.facts.uses(node)})


def _demands(use: Node, context: Context, depth: int) -> bool:
    match parent := use.parent:
        case n.Slice():
            return True
        case n.Subscript():
            indexed = context.value(parent.value)
            return use is parent.index and not any(each.kind == "dict" for each in indexed.of(Container))
        case n.Tuple() | n.List():
            return _demands(parent, context, depth) or needs_integer(parent, context, depth - 1)
        case n.UnaryOp(label="-"):
            return needs_integer(parent, context, depth - 1)
        case n.BinOp(label="+" | "-" | "*" | "//" | "%" | "/"):
            other = context.value(parent.left if use is parent.right else parent.right)
            if other.only(Container, Items) or other.is_scalar("str"):
                return parent.label == "*"
            return not other.is_scalar("float") and not other.tensors and needs_integer(parent, context, depth - 1)
        case n.Argument(parent=n.Call() as call):
            if context.name(call.func) in ("builtins.min", "builtins.max"):
                return len(call.args) > 1 and needs_integer(call, context, depth - 1)
            return _takes_integer(call, parent, context)
    return False


def _takes_integer(call: n.Call, argument: n.Argument, context: Context) -> bool:
    name = context.name(call.func) or ""
    if argument.label:
        return argument.label in _KEYWORDS and name.startswith(("torch.", "numpy."))
    if _ALL_INTEGERS.fullmatch(name):
        return True
    if name:
        return bool((_FIRST_IS_INTEGER if argument is call.arguments[0] else _LATER_ARE_INTEGERS).fullmatch(name))
    return call.method in _METHODS and not (call.receiver and context.facts.defines(call.receiver, call.method or ""))
