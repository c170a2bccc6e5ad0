"""What the uses of a value ask of it: one pass over it, or a real list."""

import re

from fixers.analysis.values import Container
from fixers.context import Context, remembered
from fixers.queries.uses import call_of, call_taking
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_ITERATE = re.compile(
    r"builtins\.(list|tuple|set|frozenset|dict|sorted|sum|min|max|any|all|enumerate|iter|zip|map|filter|reduce)"
    r"|functools\.reduce|itertools\..*|collections\.(OrderedDict|Counter|deque)|torch\.optim\.[A-Z]\w+"
    r"|torch\.nn\.(ModuleList|ParameterList)|numpy\.fromiter"
)
_SHUFFLE = ("random.shuffle", "numpy.random.shuffle")
_NEED_SEQUENCE = re.compile(
    r"numpy\.(array|asarray|mean|std|median|argmax|argmin|argsort|max|min|prod|cumsum|concatenate|random\.\w+)"
    r"|torch\.(\w*Tensor|tensor|cat|stack)|random\.choice|json\.dumps?"
)
_CHANGE_LIST = {"append", "extend", "insert", "pop", "remove", "reverse", "sort"}
_CHANGE_ANY = _CHANGE_LIST | {"clear", "popitem", "setdefault", "update"}


def callee(use: Node, context: Context) -> str:
    call = call_taking(use)
    return (context.name(call.func) or "") if call else ""


def iterates(use: Node, context: Context) -> bool:
    """Whether the use goes through the values once, and asks nothing else."""
    match parent := use.parent:
        case n.For() | n.ForClause():
            return use is parent.iterable
        case n.Assign():
            return all(isinstance(target, n.Tuple | n.List) for target in parent.targets)
        case n.Argument(parent=n.Call() as call):
            method = call.method in ("join", "extend", "update", "writelines") and not context.name(call.func)
            return parent.label == "*" or method or bool(_ITERATE.fullmatch(callee(use, context)))
        case n.Compare(label="in" | "not in"):
            return use is parent.right
    return False


def refuses_list(use: Node, context: Context) -> bool:
    """Whether it would fail on a list, which shows that the code never got one here."""
    match parent := use.parent:
        case n.Attribute():
            return not hasattr([], parent.label)
        case n.Subscript() if use is parent.value:
            return isinstance(parent.index, n.Tuple) or context.value(parent.index).is_scalar("str")
        case n.BinOp(label="&" | "|" | "^" | "-" | "/" | "**"):
            return not any(context.value(each).is_array for each in parent.children)
    return callee(use, context) == "builtins.next" or callee(use, context).startswith("torch.sparse")


def tells_list_from_tensor(use: Node, context: Context) -> bool:
    """Whether a tensor would do here, and the list of its elements would not give the same."""
    match parent := use.parent:
        case n.BinOp() | n.AugAssign():
            return not any(context.value(each).only(Container) for each in parent.children)
        case n.Subscript() if use is parent.value:
            return is_stored(parent) or bool(context.value(parent.index).tensors)
        case n.Compare():
            return parent.label not in ("in", "not in")
    name = callee(use, context)
    return name.startswith("torch.") and not _NEED_SEQUENCE.fullmatch(name) and not _ITERATE.fullmatch(name)


@remembered
def needs_list(use: Node, context: Context) -> bool:
    """Whether not even a range would do."""
    match parent := use.parent:
        case n.BinOp(label="+" | "*") | n.AugAssign(label="+=" | "*="):
            return not any(context.value(each).tensors or context.value(each).is_array for each in parent.children)
        case n.Attribute():
            return parent.label in _CHANGE_LIST
        case n.Subscript() if use is parent.value:
            cuts = {parent, *context.facts.uses(parent)} if isinstance(parent.index, n.Slice) else set()
            return is_stored(parent) or any(
                cut.start > use.start and needs_list(cut, context) or cut is parent and needs_list(cut, context)
                for cut in cuts
            )
    call = call_taking(use)
    return callee(use, context) in (*_SHUFFLE, "json.dump", "json.dumps") or bool(call and call.method == "shuffle")


def needs_sequence(use: Node, context: Context, sized: bool) -> bool:
    """Whether it fails on an iterator or, if `sized`, on a view of a dict."""
    parent, name = use.parent, callee(use, context)
    if isinstance(parent, n.Subscript) or (isinstance(parent, n.Attribute) and parent.label in ("index", "count")):
        return use is parent.children[0]
    if name in ("builtins.len", "builtins.reversed"):
        return not sized
    return needs_list(use, context) or bool(_NEED_SEQUENCE.fullmatch(name))


def shows(use: Node, context: Context) -> bool:
    """Whether it is printed, or compared with something."""
    parent = use.parent.parent if isinstance(use.parent, n.Tuple) else use.parent
    call = call_taking(use)
    return (
        isinstance(parent, n.Print | n.Backticks)
        or (isinstance(parent, n.Compare) and parent.label in ("==", "!=", "<>"))
        or (isinstance(parent, n.BinOp) and parent.label == "%" and isinstance(parent.left, n.String))
        or callee(use, context) in ("builtins.print", "builtins.str", "builtins.repr")
        or bool(call and call.method == "format")
    )


def changed_in(block: Node, owner: Node) -> bool:
    """Whether the block may add to or take from the list or dict that `owner` spells."""
    for same in block.walk():
        if type(same) is type(owner) and same.label == owner.label and same.text == owner.text:
            above = same.parent
            if isinstance(above, n.Attribute) and above.label in _CHANGE_ANY and call_of(above):
                return True
            if isinstance(above, n.Subscript) and above.value is same and is_stored(above):
                keys = [name.label for name in block.parent.children[0].find(n.Name)][:1] if block.parent else []
                if isinstance(above.parent, n.Keyword) or [above.index.text] != keys:
                    return True
    return False
