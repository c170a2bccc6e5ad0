from fixers.context import Context
from fixers.edits.model import Edit
from fixers.findings import fixed
from fixers.rule import Outcome
from fixers.rules.python2.dialect import Python2Rule, call_of, passed_to, under_version_test
from fixers.rules.python2.sequence_uses import callee
from fixers.rules.python2.text_values import OPENERS, is_text, mode_of
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_BINARY = {
    f"{module}.{name}"
    for module in ("pickle", "cPickle", "six.moves.cPickle")
    for name in ("load", "dump", "Pickler", "Unpickler")
}
_BINARY |= {"torch.save", "torch.load", "numpy.save", "numpy.savez", "numpy.load", "PIL.Image.open"}
_CSV = {"csv.reader", "csv.writer", "csv.DictReader", "csv.DictWriter"}


class FileModes(Python2Rule):
    """Open a file in binary mode for a pickle, and in text mode for CSV, JSON and lines of text.

    The mode made no difference in Python 2 on Linux and macOS. The `U` mode went in Python 3.11.
    """

    name = "file-modes"
    calls = OPENERS
    before = "import pickle\npickle.dump(vocab, open(path, 'w'))"
    after = "import pickle\npickle.dump(vocab, open(path, 'wb'))"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        mode = mode_of(call, context)
        if not isinstance(mode, str) or call.starred or not call.arguments or under_version_test(call):
            return None
        if "U" in mode:
            return fixed(
                "The U mode is gone, and is the default.", _with_mode(call, mode.replace("U", "") or "r", context)
            )
        if not context.maybe_python2:
            return None
        uses = [use for use in context.facts.uses(call) if not isinstance(use.parent, n.WithItem) and not _closes(use)]
        callees = {callee(use, context) for use in uses}
        if "b" not in mode and (callees & _BINARY or any(_feeds_binary(use, context) for use in uses)):
            return fixed("This file holds bytes.", _with_mode(call, mode.replace("t", "") + "b", context))
        if "b" in mode and callees & _CSV:
            edits = _with_mode(call, mode.replace("b", ""), context), context.edit.add_argument(call, "newline=''")
            return fixed("csv reads and writes text.", edits)
        if "b" in mode and uses and all(_wants_text(use, context) for use in uses):
            return fixed("This file holds text.", _with_mode(call, mode.replace("b", ""), context))
        return None


def _closes(use: Node) -> bool:
    return isinstance(use.parent, n.Attribute) and use.parent.label in ("close", "flush")


def _method_call(use: Node) -> n.Call | None:
    return call_of(use.parent) if isinstance(use.parent, n.Attribute) else None


def _feeds_binary(use: Node, context: Context) -> bool:
    call = _method_call(use)
    if call and call.method == "read":
        return callee(call, context).endswith(("ickle.loads", "struct.unpack", "numpy.frombuffer"))
    written = call.args[0] if call and call.method == "write" and call.args else None
    return isinstance(written, n.Call) and (context.name(written.func) or "").endswith(("ickle.dumps", "struct.pack"))


def _wants_text(use: Node, context: Context) -> bool:
    call, parent = _method_call(use), use.parent
    if call and call.method == "write" and call.args:
        return bool(is_text(call.args[0], context)) and "encode" not in call.text
    if (
        isinstance(parent, n.Print)
        or callee(use, context) == "json.dump"
        or (parent and parent.label == "file" and passed_to(use))
    ):
        return True
    by_line = isinstance(parent, n.For | n.ForClause) or bool(call and call.method in ("readline", "readlines"))
    if call and call.method == "read" and isinstance(call.parent, n.Attribute):
        by_line = call.parent.label in ("split", "splitlines", "strip", "lower")
    scope = use.enclosing(n.FunctionDef, n.Module)
    decoded = scope is not None and any(each.label in ("decode", "unicode") for each in scope.walk())
    return context.python2 and by_line and not decoded


def _with_mode(call: n.Call, mode: str, context: Context) -> Edit:
    if given := call.arg(1, "mode"):
        return context.edit.replace(given, repr(mode))
    return context.edit.add_argument(call, f"mode={mode!r}" if call.arguments[-1].label else repr(mode))
