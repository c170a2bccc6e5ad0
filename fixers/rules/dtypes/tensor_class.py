from fixers.analysis.values import BOOL, FLOAT
from fixers.context import Context
from fixers.edits.model import Edit
from fixers.findings import fixed, note, todo
from fixers.queries.control_flow import function_of
from fixers.queries.origins import default_float
from fixers.queries.uses import call_taking
from fixers.releases.changes import shown
from fixers.rewrites.iteration import iterated, numbers_for_loops
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_NEVER = f"This has been false of every tensor since {shown('variables-merged')}."


class TensorClass(Rule):
    """Ask a tensor for its dtype, not for its class.

    Each dtype had a class of its own, and `torch.Tensor` meant the float one. Now `type(x)` is always `torch.Tensor`:
    comparing it with `torch.LongTensor` is silently false, and calling it silently makes floats.
    """

    name = "tensor-class"
    calls = ("builtins.type", "builtins.isinstance", "builtins.hasattr", "torch.typename")
    methods = ("type",)
    labels = ((n.Attribute, "__class__"),)
    before = "ids = torch.ones(2).long()\nmore = type(ids)([1, 2])\nsame = type(ids) == torch.LongTensor"
    after = "ids = torch.ones(2).long()\nmore = ids.new([1, 2])\nsame = isinstance(ids, torch.LongTensor)"

    def transform(self, call: n.Call | n.Attribute, context: Context) -> Outcome:
        if isinstance(call, n.Attribute):
            return _class_use(call, call.value, context) if context.value(call.value).is_tensor else None
        if call.method == "type" and call.receiver and not context.name(call.func):
            return _type_name_test(call, call.receiver, context)
        name, value = context.name(call.func), context.value(call.args[0]) if call.args else None
        if value is None or not (value.tensors or value.unknown):
            return None
        if name == "builtins.isinstance" and len(call.args) == 2:
            return _instance_test(call, context)
        if name == "builtins.type" and len(call.args) == 1:
            return _class_use(call, call.args[0], context)
        if name == "builtins.hasattr" and call.args[-1].text[1:-1] not in (
            "grad",
            "volatile",
            "requires_grad",
            "grad_fn",
        ):
            return None
        if (
            name != "builtins.type"
            and {tensor.variable for tensor in value.tensors} == {True, False}
            and context.before("variables-merged")
        ):
            return todo("This told Tensors from Variables, which are one kind now. Decide what each should do.")
        return None


def _is_typed(name: str | None) -> bool:
    return name is not None and name.startswith("torch.") and name.endswith("Tensor") and name != "torch.Tensor"


def _instance_test(call: n.Call, context: Context) -> Outcome:
    dtypes = {tensor.dtype for tensor in context.value(call.args[0]).tensors}
    kind = context.name(call.args[1])
    if kind == "torch.ByteTensor" and dtypes & {BOOL, None} and context.before("bool-masks"):
        return fixed("A comparison gives a BoolTensor now.", context.edit.wrap(call.args[1], "($it, torch.BoolTensor)"))
    if kind == "torch.Tensor" and dtypes - {FLOAT, None} and context.before("variables-merged"):
        edit = context.edit.retarget(call.args[1], "torch.FloatTensor")
        if default_float(context) != "torch.float":
            return todo("torch.Tensor meant the default tensor type only, and now means every tensor.", edit)
        return _narrowed(call, edit, context)
    return None


def _narrowed(test: n.Call, edit: Edit, context: Context) -> Outcome:
    """The tensors that no longer pass may go on to a loop, which then has to give numbers as it did."""
    subject, arm = test.args[0], test.enclosing(n.Branch)
    others = (node for node in function_of(test).walk() if node.start > test.end and not (arm and arm.contains(node)))
    loops = [
        node
        for node in others
        if any(each.text == subject.text and context.value(each).tensors for each in iterated(node, context))
    ]
    needed = [next(numbers_for_loops(loop, context), None) for loop in loops]
    if not all(each and each.status == "fixed" for each in needed):
        return todo("torch.Tensor meant FloatTensor. Other tensors went on to a loop, and now pass this test.", edit)
    return fixed("torch.Tensor meant FloatTensor.", edit, *(each.edits for each in needed if each))


def _told_apart(subject: Node, message: str, edit: Edit, context: Context) -> Outcome:
    """For a test of a class that has been false of every tensor since 0.4, and was so of a Variable before."""
    if not context.before("variables-merged"):
        return note(f"{_NEVER} Ask for the dtype if it should not be.")
    if any(tensor.variable for tensor in context.value(subject).tensors):
        return todo(f"{message} It was false of a Variable, which is now like any other tensor.", edit)
    return fixed(message, edit)


def _was_byte(subject: Node, context: Context) -> bool:
    return any(tensor.dtype == BOOL for tensor in context.value(subject).tensors) and context.before("bool-masks")


def _type_name_test(call: n.Call, subject: Node, context: Context) -> Outcome:
    match test := call.parent:
        case n.Compare(label="==" | "!=", right=n.String(value="torch.ByteTensor")) if _was_byte(subject, context):
            template = f"$x.dtype {'in' if test.label == '==' else 'not in'} (torch.uint8, torch.bool)"
            return fixed("A comparison gives a BoolTensor now.", context.edit.replace(test, template, x=subject))
    return None


def _class_use(call: Node, subject: Node, context: Context) -> Outcome:
    edit, tensor = context.edit, context.value(subject).is_tensor
    match parent := call.parent:
        case n.Compare(label="==" | "is" | "!=" | "is not" | "in" | "not in") if call is parent.left:
            kinds = parent.right.children if "in" in parent.label.split() else [parent.right]
            negation = "not " * (parent.label in ("!=", "is not", "not in"))
            if kinds and all(
                context.facts.names(kind) and all(map(_is_typed, context.facts.names(kind))) for kind in kinds
            ):
                template = "isinstance($x, $kinds)" if len(kinds) == 1 else "isinstance($x, ($kinds))"
                if "torch.ByteTensor" in map(context.name, kinds) and _was_byte(subject, context):
                    template = "isinstance($x, ($kinds, torch.BoolTensor))"
                made = edit.replace(parent, negation + template, x=subject, kinds=kinds if len(kinds) > 1 else kinds[0])
                return _told_apart(subject, "`type(x)` is always torch.Tensor.", made, context)
            if (
                (
                    tensor
                    and isinstance(other := parent.right, n.Call)
                    and other.func.label == "type"
                    and context.before("variables-merged")
                )
                and other.args
                and context.value(other.args[0]).is_tensor
            ):
                template = f"$a.type() {'!=' if negation else '=='} $b.type()"
                return fixed("Compare the tensors' types.", edit.replace(parent, template, a=subject, b=other.args[0]))
        case n.Call() if tensor and context.before("variables-merged"):
            return fixed("Make a tensor of the same type.", edit.replace(call, "$x.new", x=subject))
        case n.Attribute(
            label="__name__", parent=n.Compare(label="==" | "!=", right=n.String(value="Variable")) as test
        ):
            if not context.before("variables-merged"):
                return note(_NEVER)
            made = edit.replace(test, "not " * (test.label == "!=") + "isinstance($x, torch.Tensor)", x=subject)
            if any(tensor.variable is False for tensor in context.value(subject).tensors):
                return todo("This told Tensors from Variables, which are one kind now.", made)
            return fixed("Test for torch.Tensor.", made)
        case n.Attribute(label="__name__") if (
            tensor and context.value(subject).common("variable") is False and context.before("variables-merged")
        ):
            return fixed(
                "The class had the name of the tensor's type.",
                edit.replace(parent, "$x.type().split('.')[-1]", x=subject),
            )
    if tensor and (user := call_taking(call)) and user.method == "type" and context.before("variables-merged"):
        return fixed("Convert to the tensor's type.", edit.replace(call, "$x.type()", x=subject))
    return None
