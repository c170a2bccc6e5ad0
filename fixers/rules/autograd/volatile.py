from collections.abc import Iterator, Sequence

from fixers.analysis.scopes import own_nodes
from fixers.context import Context
from fixers.edits.model import CannotEdit
from fixers.findings import Proposal, fixed, todo
from fixers.rule import Rule
from fixers.rules.autograd.grad_regions import Regions, Work
from fixers.rules.autograd.variable import VARIABLE
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.precedence import NOT, precedence
from fixers.syntax.targets import is_stored

_BY_HAND = "Put the part that uses it under `with torch.no_grad():`."


class Volatile(Rule):
    """Compute under `torch.no_grad()` what was computed from a volatile Variable.

    The flag followed the value through every function until it was wrapped anew, and left other work in the same
    block alone. Today it is ignored: evaluation builds graphs, and gradients leak into targets. So the block goes
    where the value is used, and stops short of anything that needs gradients.
    """

    name = "volatile"
    changed_in = "torch 0.4"
    kinds = (n.Module, n.FunctionDef, n.Lambda)
    before = "model = nn.Linear(4, 2)\nx = Variable(batch, volatile=True)\nscores = model(x)"
    after = "model = nn.Linear(4, 2)\nx = batch\nwith torch.no_grad():\n    scores = model(x)"

    def transform(self, scope: n.Module | n.FunctionDef | n.Lambda, context: Context) -> Iterator[Proposal]:
        summaries = context.facts.project.summaries
        used = context.once("volatile", lambda: any("volatile" in summary.text for summary in summaries))
        if not used or not context.before((0, 4)):
            return
        body, regions = scope if isinstance(scope, n.Module) else scope.body, Regions(context)
        work = regions.work(body)
        if not work & (Work.VOLATILE | Work.SOMETIMES) or _left_to_callers(scope, context):
            return
        if isinstance(scope, n.Lambda):
            if work == Work.VOLATILE and any(_flag(node, context) for node in body.walk()):
                yield fixed("Run it without gradients.", context.edit.wrap(scope, "torch.no_grad()($it)"))
            return
        if (
            isinstance(scope, n.FunctionDef)
            and work == Work.VOLATILE
            and len(list(body.find(n.Statement))) > 3
            and not scope.decorators
        ):
            yield fixed(
                "Run the function without gradients.",
                context.edit.insert_before(scope, "@torch.no_grad()"),
                at=scope.name,
            )
            return
        for run in regions.runs((scope if isinstance(scope, n.Module) else scope.body).statements, Work.VOLATILE):
            if not (regions.work(run[0]) & Work.GRAPH and regions.cuts_off(run[0])):
                yield _enclosed(run, "with torch.no_grad():", regions, context)
        if work & Work.SOMETIMES:
            yield from _conditional(body, regions, context)


def _left_to_callers(scope: Node, context: Context) -> bool:
    if not isinstance(scope, n.FunctionDef) or not context.facts.callers(scope):
        return False
    return any(context.value(parameter.target).volatile for parameter in scope.parameters.items)


def _enclosed(run: Sequence[Node], header: str, regions: Regions, context: Context) -> Proposal:
    try:
        edit = context.edit.enclose(run, header)
    except CannotEdit:
        return todo(f"A value here was volatile. {_BY_HAND}", at=run[0])
    if any(regions.work(statement) & (Work.GRAPH | Work.BACKWARD) for statement in run):
        return todo(f"This uses a volatile value and also seems to need gradients. {_BY_HAND}", edit, at=run[0])
    return fixed("These values were volatile: build no graph for them.", edit, at=run[0])


def _conditional(body: Node, regions: Regions, context: Context) -> Iterator[Proposal]:
    origins = [(node, flag) for node in own_nodes(body) if (flag := _flag(node, context)) is not None]
    always = [statement for run in regions.runs(body.children, Work.VOLATILE) for statement in run]
    for run in regions.runs(body.children, Work.SOMETIMES) if origins else ():
        if any(statement.contains(run[0]) for statement in always):
            continue
        conditions = {_gradients_on(node, flag, run[0], origins) for node, flag in origins if node.start < run[-1].end}
        if len(conditions) == 1 and (condition := next(iter(conditions))):
            yield _enclosed(run, f"with torch.set_grad_enabled({condition}):", regions, context)
        elif conditions == {""} and not regions.work(body) & Work.BACKWARD:
            yield _enclosed(run, "with torch.no_grad():", regions, context)
        elif conditions - {""}:
            yield todo("A value here was volatile on some runs. Use `with torch.set_grad_enabled(...)`.", at=run[0])


def _flag(node: Node, context: Context) -> Node | None:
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


def _gradients_on(origin: Node, flag: Node, use: Node, origins: Sequence[tuple[Node, Node]]) -> str | None:
    """The condition under which the value is not volatile at `use`; empty if it always is, None if unknown."""
    if flag.label != "True":
        return _negated(flag) if not any(flag.find(n.Call)) else None
    for branch in origin.ancestors():
        if isinstance(branch, n.Branch) and isinstance(choice := branch.parent, n.If) and not choice.contains(use):
            others = [each for each in choice.branches if each is not branch]
            if not any(each.contains(node) for each in others for node, _ in origins):
                test = choice.branches[0].test
                if len(others) > 1 or branch.label == "elif" or any(test.find(n.Call)):
                    return None
                return test.text if branch.label == "else" else _negated(test)
    return ""


def _negated(test: Node) -> str:
    if isinstance(test, n.UnaryOp) and test.label == "not":
        return test.operand.text
    if isinstance(test, n.Compare) and test.label in ("==", "!="):
        return f"{test.left.text} {'!=' if test.label == '==' else '=='} {test.right.text}"
    return f"not {test.text}" if precedence(test) >= NOT else f"not ({test.text})"
