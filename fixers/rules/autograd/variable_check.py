from collections.abc import Iterator

from fixers.context import Context
from fixers.edits.model import Code
from fixers.findings import Proposal, fixed, todo
from fixers.queries.graphs.volatile_runs import VARIABLE
from fixers.queries.uses import call_taking, passed_to
from fixers.rule import Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_SAME_FOR_BOTH = {"Variable", "cpu", "cuda", "numpy", "clone", "detach", "size", "float", "is_available"}


class VariableCheck(Rule):
    """Test for a tensor where the code tested for a `Variable`.

    `type(x) == Variable` is now always false, so `repackage_hidden` recurses until it fails. In 0.3 a plain Tensor
    was no Variable and `torch.is_tensor` was false for a Variable; where that difference reaches a branch that does
    more than convert between the two, it is reported.
    """

    name = "variable-check"
    references = (VARIABLE,)
    calls = ("torch.is_tensor",)
    before = "\nif type(h) == Variable:\n    h = h.detach()"
    after = "\nif isinstance(h, torch.Tensor):\n    h = h.detach()"

    def transform(self, node: Node, context: Context) -> Iterator[Proposal]:
        if isinstance(node, n.Call):
            if node.args and _changes_branch(node, node.args[0], True, context):
                yield todo("A Variable was not a tensor to this test, and now is. Check which branch it should take.")
            return
        test: Node
        listed = node.parent if isinstance(node.parent, n.Tuple | n.List) else node
        match listed.parent:
            case n.Compare(left=n.Call(func=n.Name(label="type"), args=[subject])) as test if listed is test.right:
                template = (
                    "not isinstance($x, $kinds)"
                    if "not" in test.label or "!" in test.label
                    else "isinstance($x, $kinds)"
                )
                kinds = context.edit.code(test, "torch.Tensor") if listed is node else _others(listed, node, context)
                edit = context.edit.replace(test, template, x=subject, kinds=kinds)
                if not context.predates("variables-merged").maybe and not _recurses_into(subject, context):
                    yield todo(
                        "No tensor passed this test in this code's release. It was meant to pass them all.", edit
                    )
                    return
            case _ if (call := call_taking(listed)) and passed_to(listed, context) == "builtins.isinstance":
                test, subject = call, call.args[0]
                if any(context.name(other) == "torch.Tensor" for other in listed.children if listed is not node):
                    rest = [other for other in listed.children if other is not node]
                    yield fixed(
                        "torch.Tensor covers Variable.",
                        context.edit.replace(listed, "($rest)" if rest[1:] else "$rest", rest=rest),
                    )
                    return
                edit = context.edit.replace(node, "torch.Tensor")
            case _:
                return
        yield fixed("Test for torch.Tensor.", edit)
        if _changes_branch(test, subject, False, context):
            yield todo("A plain Tensor failed this test, and now passes it. Check which branch it should take.")


def _recurses_into(subject: Node, context: Context) -> bool:
    """A function that calls itself on each item of what fails the test has raised for every tensor since 0.4."""
    function = subject.enclosing(n.FunctionDef)
    loops = [it for it in function.walk() if isinstance(it, n.For | n.ForClause)] if function else []
    bodies = [it if isinstance(it, n.For) else it.parent or it for it in loops if it.iterable.text == subject.text]
    return any(function in context.facts.callees(call) for body in bodies for call in body.find(n.Call))


def _others(listed: Node, node: Node, context: Context) -> Code:
    rest = [other for other in listed.children if other is not node]
    return context.edit.code(listed, "(torch.Tensor, $rest)", rest=rest)


def _changes_branch(test: Node, subject: Node, variable: bool, context: Context) -> bool:
    """Whether the kind of tensor that failed the test reaches it, and the branches do more than convert."""
    if not any(tensor.variable is variable for tensor in context.value(subject).tensors):
        return False
    choice = test.enclosing(n.If, n.IfExp, n.Statement)
    if not isinstance(choice, n.If | n.IfExp):
        return False
    bodies = (
        [choice.body, choice.orelse] if isinstance(choice, n.IfExp) else [each.body for each in choice.branches[:2]]
    )
    if any(_gives_a_literal(body) for body in bodies):
        return True
    work = (node for body in bodies for node in body.walk() if isinstance(node, n.Call | n.BinOp))
    return any(node.children[0].label not in _SAME_FOR_BOTH and context.value(node).tensors for node in work)


def _gives_a_literal(body: Node) -> bool:
    """`return 'variable'` tells the kinds apart; it does not convert one to the other."""
    results = [body, *(each.value for each in body.walk() if isinstance(each, n.Return | n.Assign))]
    return any(isinstance(each, n.Number | n.String) for each in results)
