from fixers.bases.python2 import Python2Rule
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.purity import Cost, can_repeat
from fixers.queries.python2.dialect import is_python2_builtin, under_version_test
from fixers.queries.python2.sequence_uses import callee
from fixers.queries.uses import call_of, call_taking
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_MOVED = {
    "xrange": "builtins.range",
    "unicode": "builtins.str",
    "basestring": "builtins.str",
    "unichr": "builtins.chr",
    "long": "builtins.int",
    "raw_input": "builtins.input",
    "StandardError": "builtins.Exception",
    "reduce": "functools.reduce",
    "reload": "importlib.reload",
    "intern": "sys.intern",
    "file": "builtins.open",
}
_GONE = {"buffer": "Use memoryview, and slice it.", "coerce": "Convert the two numbers yourself."}
_PARSE = ("builtins.int", "builtins.float")


class Python2Builtins(Python2Rule):
    """Replace the builtins that Python 3 renamed, moved or dropped.

    These are `xrange`, `unicode`, `basestring`, `unichr`, `long`, `raw_input`, `reduce`, `reload`, `intern`, `file`,
    `StandardError`, `cmp`, `apply` and `execfile`. Python 2's `input` evaluated what was typed.
    """

    name = "python2-builtins"
    references = tuple(f"builtins.{name}" for name in (*_MOVED, *_GONE, "cmp", "apply", "execfile", "input"))
    before = "total = sum(long(i) for i in xrange(10))"
    after = "total = sum(int(i) for i in range(10))"

    def transform(self, node: Node, context: Context) -> Outcome:
        old, call, edit = node.label, call_of(node), context.edit
        if type(node) is not n.Name or context.name(node) != f"builtins.{old}" or under_version_test(node, context):
            return None
        if _is_rebound(node, context):
            return None
        if old == "file" and not call:
            test = call_taking(node)
            if test and context.name(test.func) == "builtins.isinstance" and test.args[-1] is node:
                return fixed("Files are instances of io.IOBase.", edit.replace(node, "io.IOBase"))
            return None
        if old == "unicode" and call and len(call.arguments) > 1:
            return None  # it decodes, which is for text-and-bytes
        if old in _MOVED:
            new = _MOVED[old]
            if old in ("unicode", "long") and _tells_apart(node, context):
                advice = f"{old} and {new.removeprefix('builtins.')} are one type now, so this test holds for both."
                return todo(f"{advice} Check what it guards.", edit.retarget(node, new))
            return fixed(f"{old} is now {new.removeprefix('builtins.')}.", edit.retarget(node, new))
        if not call or call.starred:
            return fixed("cmp is gone.", edit.replace(node, "lambda a, b: (a > b) - (a < b)")) if old == "cmp" else None
        if old in _GONE:
            return todo(f"{old} is gone. {_GONE[old]}")
        return _called(old, call, context)


def _is_rebound(node: Node, context: Context) -> bool:
    """Code that runs on both Pythons sets `input = raw_input` or `xrange = range` itself."""
    return not context.edit.spelling(node).is_free(node.label, node)


def _tells_apart(node: Node, context: Context) -> bool:
    """Whether it tests for `long` alone, or for `unicode` in order to encode it."""
    call, test = call_taking(node), node.parent
    if not isinstance(test, n.Compare) and not (call and context.name(call.func) == "builtins.isinstance"):
        return False
    guarded = node.enclosing(n.IfExp, n.Statement)
    return node.label == "long" or bool(guarded and any(each.method == "encode" for each in guarded.find(n.Call)))


def _evaluated(call: n.Call, context: Context) -> Outcome:
    """A program that works on the text itself was written for Python 3's `input`."""
    uses = [use for use in context.facts.uses(call) if not isinstance(use.parent, n.ExprStatement)]
    if (
        not context.python2
        or not is_python2_builtin(call.func, context)
        or all(callee(use, context) in _PARSE for use in uses)
    ):
        return None
    evaluated = context.edit.wrap(call, "eval($it)")
    if any(isinstance(use.parent, n.Attribute) or _meets_text(use, context) for use in uses):
        return todo("Python 2 evaluated what was typed here. If the text itself is meant, nothing is to do.", evaluated)
    return fixed("input evaluated what was typed.", evaluated)


def _meets_text(use: Node, context: Context) -> bool:
    others = use.parent.children if isinstance(use.parent, n.Compare | n.BinOp) and use.parent.label != "%" else ()
    return any(each is not use and context.value(each).is_scalar("str") for each in others)


def _called(old: str, call: n.Call, context: Context) -> Outcome:
    edit, args = context.edit, call.args
    if old == "input":
        return _evaluated(call, context)
    if old == "cmp" and len(args) == 2:
        if not all(can_repeat(arg, context, Cost.ARITHMETIC) for arg in args):
            return fixed("cmp is gone.", edit.replace(call.func, "lambda a, b: int(a > b) - int(a < b)"))
        native = all(context.value(arg).every(lambda atom: getattr(atom, "numpy", None) is False) for arg in args)
        template = "($a > $b) - ($a < $b)" if native else "int($a > $b) - int($a < $b)"
        return fixed("cmp is gone.", edit.replace(call, template, a=args[0], b=args[1]))
    if old == "apply" and 1 <= len(args) <= 3:
        spread = [edit.code(call, f"{stars}$a", a=arg) for stars, arg in zip(("*", "**"), args[1:])]
        return fixed("apply is gone.", edit.replace(call, "$f($rest)", f=args[0], rest=spread))
    if old == "execfile" and args:
        template = "exec(pathlib.Path($path).read_bytes(), $rest)"
        return fixed("execfile is gone.", edit.replace(call, template, path=args[0], rest=args[1:]))
    return None
