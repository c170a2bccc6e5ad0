"""On which runs a value is volatile, where that depends on a flag or a branch of the same function."""

from collections.abc import Sequence

from fixers.analysis.scopes import own_nodes, scope_of
from fixers.analysis.values import NOTHING
from fixers.context import Context
from fixers.rules.autograd.variable import VARIABLE
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.precedence import NOT, precedence
from fixers.syntax.targets import is_stored

NEVER = "False"


def flag_of(node: Node, context: Context) -> Node | None:
    """The expression that makes the node's value volatile, if the node can do so."""
    flag = None
    if (
        isinstance(node, n.Attribute)
        and node.label == "volatile"
        and is_stored(node)
        and isinstance(node.parent, n.Assign)
    ):
        flag = node.parent.value
    elif isinstance(node, n.Call) and context.name(node.func) == VARIABLE:
        flag = node.arg(2, "volatile")
    elif isinstance(node, n.Call) and context.value(node).volatile is not False:
        for helper in context.facts.callees(node):
            flag = flag or _passed_flag(node, helper, context)
    copied = isinstance(flag, n.Attribute) and flag.label == "volatile"
    return None if flag is None or flag.label == "False" or copied else flag


def _passed_flag(call: n.Call, helper: n.FunctionDef | n.Lambda, context: Context) -> Node | None:
    names = [parameter.name for parameter in helper.parameters.items if parameter.name != "self"]
    for inner in helper.find(n.Call):
        flag = inner.arg(2, "volatile") if context.name(inner.func) == VARIABLE else None
        if isinstance(flag, n.Name) and flag.label in names:
            return call.arg(names.index(flag.label), flag.label)
        if flag is not None:
            return flag if flag.label == "True" and context.value(call).volatile else call
    return call.arg(None, "volatile")


def feeds(origin: Node, use: Node) -> bool:
    """Whether the statement reads what `origin` made, or what the function has computed from that since."""
    tainted: set[str] = set()

    def reads(node: Node) -> bool:
        return node.contains(origin) or any(it.text in tainted and not is_stored(it) for it in node.walk())

    for node in own_nodes(scope_of(origin)):
        if node.start >= use.end:
            break
        match node:
            case n.Assign(targets=[n.Attribute(label="volatile") as flag]) if flag is origin:
                tainted.add(flag.value.text)
            case n.Assign() | n.AugAssign() | n.For() | n.ForClause():
                source = node.iterable if isinstance(node, n.For | n.ForClause) else node.value
                if reads(source):
                    tainted.update(it.text for it in node.children[0].walk() if is_stored(it))
            case n.Call(method="append" | "extend", receiver=Node() as holder) if reads(node):
                tainted.add(holder.text)
    return reads(use)


def gradients_on(origin: Node, flag: Node, use: Node, origins: Sequence[Node], context: Context) -> str | None:
    """The condition under which the value is not volatile at `use`: NEVER if it always is, None if unknown."""
    tests: list[tuple[Node, bool]] = [] if flag.label == "True" else [(flag, True)]
    for inner, outer in zip([origin, *origin.ancestors()], origin.ancestors()):
        if isinstance(outer, n.IfExp) and inner is not outer.test:
            parts = [outer.body, outer.orelse]
            test, holds = outer.test, inner is outer.body
        elif isinstance(outer, n.If) and not inner.contains(use):
            parts = list(outer.branches)
            test, holds = outer.branches[0].test, inner is outer.branches[0]
        elif isinstance(outer, n.BoolOp | n.Handler) and not outer.contains(use):
            return None
        else:
            continue
        complete = isinstance(outer, n.IfExp) or parts[-1].label == "else"
        if complete and all(any(part.contains(each) for each in origins) for part in parts):
            continue
        if not holds and (len(parts) > 2 or not complete):
            return None
        tests.append((test, holds))
    if not all(_steady(test, use) for test, _ in tests):
        return None
    conditions = [_negated(test, context) if holds else _truth(test, context) for test, holds in reversed(tests)]
    return " or ".join(conditions) or NEVER


def _steady(test: Node, use: Node) -> bool:
    """Whether it gives the same answer if it is asked again where the value is used."""
    parts = {it.text for it in test.walk()}
    between = (it for it in own_nodes(scope_of(use)) if test.end <= it.start < use.start)
    own = test.file is use.file and scope_of(test) is scope_of(use)
    return own and not any(test.find(n.Call)) and not any(it.text in parts and is_stored(it) for it in between)


def _truth(test: Node, context: Context) -> str:
    """`set_grad_enabled` takes nothing but a bool."""
    value = context.value(test)
    is_bool = value.is_scalar("bool") and NOTHING not in value.atoms
    return test.text if is_bool or isinstance(test, n.Compare) or test.label == "not" else f"bool({test.text})"


def _negated(test: Node, context: Context) -> str:
    if isinstance(test, n.UnaryOp) and test.label == "not":
        return _truth(test.operand, context)
    if isinstance(test, n.Compare) and test.label in ("==", "!="):
        return f"{test.left.text} {'!=' if test.label == '==' else '=='} {test.right.text}"
    return f"not {test.text}" if precedence(test) >= NOT else f"not ({test.text})"
