from fixers.analysis.library.tensors import requires_grad
from fixers.analysis.values import INTEGRAL
from fixers.context import Context
from fixers.edits.model import Change
from fixers.findings import fixed, note, todo
from fixers.queries.graphs.volatile_runs import VARIABLE
from fixers.queries.methods import MAY_RETURN_ITSELF
from fixers.queries.purity import is_dotted_name
from fixers.queries.uses import call_taking, is_in_place, method_on, passed_to
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_FACTORIES = {f"torch.{name}" for name in ("rand", "randn", "zeros", "ones", "eye", "linspace", "tensor")}


class VariableWrapper(Rule):
    """Remove the `Variable` wrapper.

    Tensors track gradients themselves. Once the two were merged, the wrapper also detached its argument. It always
    made a new object, so `.detach()` stays where the argument may have a history or the result is changed later.
    """

    name = "variable"
    references = (VARIABLE,)
    before = "w = Variable(torch.randn(3), requires_grad=True)\nx = Variable(torch.ones(3))"
    after = "w = torch.randn(3, requires_grad=True)\nx = torch.ones(3)"

    def transform(self, node: Node, context: Context) -> Outcome:
        parent = node.parent
        if isinstance(node, n.Alias):
            unused = not _readers(node.bound, node)
            return fixed("Remove the unused import.", context.edit.drop_import(node)) if unused else None
        if isinstance(parent, n.Call):
            return _unwrap(parent, context)
        if isinstance(parent, n.Assign) and isinstance(alias := parent.targets[0], n.Name):
            exported = (node.file.number, alias.label) in context.facts.exports
            called = all(
                isinstance(use.parent, n.Call) and not use.parent.starred for use in _readers(alias.label, node)
            )
            return fixed("Remove the alias.", context.edit.delete(parent)) if called and not exported else None
        if node.enclosing(n.Bases):
            return todo("`Variable` cannot be subclassed any more. Make this class a function that returns a tensor.")
        if (call := call_taking(node)) and passed_to(node, context) == "builtins.map" and len(call.args) == 2:
            if (
                isinstance(call.parent, n.Assign)
                and isinstance(call.parent.targets[0], n.Tuple | n.List)
                and context.predates("variables-merged").surely
            ):
                return fixed("Remove Variable.", context.edit.replace(call, "$all", all=call.args[1]))
            return fixed("Detach, as Variable did.", context.edit.replace(node, "torch.Tensor.detach"))
        if _is_annotation(node):
            return fixed("Annotate with torch.Tensor.", context.edit.replace(node, "torch.Tensor"))
        return None


def _readers(name: str, within: Node) -> list[Node]:
    return [node for node in within.file.nodes if type(node) is n.Name and node.label == name and not is_stored(node)]


def _is_annotation(node: Node) -> bool:
    owner = node.enclosing(n.Parameter, n.AnnAssign, n.FunctionDef)
    if isinstance(owner, n.FunctionDef):
        return owner.returns.contains(node)
    return isinstance(owner, n.Parameter | n.AnnAssign) and owner.annotation.contains(node)


def _unwrap(call: n.Call, context: Context) -> Outcome:
    edit, data = context.edit, call.arg(0, "data")
    if call.starred:
        return note("`Variable` still works here. It gets its arguments through * or **, so it is left as it is.")
    if data is None:
        return fixed("An empty Variable is an empty tensor.", edit.replace(call, "torch.empty(0)"))
    flag = _grad_flag(call, context)
    template = "$data.detach()" if _needs_detach(call, data, context) else "$data"
    if flag is None:
        removal = _remove_statement(call, context)
        return fixed("Remove Variable.", removal or edit.replace(call, template, data=data))
    if template == "$data" and isinstance(data, n.Call) and _takes_the_flag(data, context):
        flagged = edit.add_argument(data, "requires_grad=$flag", flag=flag.text)
        return fixed("Pass requires_grad to the factory.", edit.replace(call, template, data=data), flagged)
    flags = [] if flag.label == "True" else [flag]
    return fixed(
        "Use requires_grad_().", edit.replace(call, template + ".requires_grad_($flags)", data=data, flags=flags)
    )


def _takes_the_flag(call: n.Call, context: Context) -> bool:
    taken = any(argument.label in ("*", "**", "out", "requires_grad") for argument in call.arguments)
    return context.name(call.func) in _FACTORIES and not taken


def _grad_flag(call: n.Call, context: Context) -> Node | None:
    """An integer Variable could ask for gradients, and never got any."""
    flag = call.arg(1, "requires_grad")
    return None if flag is None or flag.label == "False" or context.value(call).dtype in INTEGRAL else flag


def _needs_detach(call: n.Call, data: Node, context: Context) -> bool:
    if not context.predates("variables-merged").surely and _may_have_history(data, context):
        return not (isinstance(data, n.Attribute) and data.label == "data")
    if _is_temporary(data, context):
        return False
    changed = (_gains_history(use, context) for use in context.facts.appearances(call))
    return _grad_flag(call, context) is not None or any(changed)


def _may_have_history(data: Node, context: Context) -> bool:
    """A model's input may have one for callers outside the project, whatever those inside pass."""
    value, function = context.value(data), data.enclosing(n.FunctionDef)
    if requires_grad(value) is not False:
        return True
    if function is None or function.label not in ("forward", "__call__") or value.dtype in INTEGRAL:
        return False
    cut_off = any(part.label in ("data", "detach", "size", "shape", "new") for part in data.walk())
    return not cut_off and any(context.value(name).tensors for name in data.find(n.Name))


def _is_temporary(node: Node, context: Context) -> bool:
    """Whether nothing else holds this very tensor object."""
    if isinstance(node, n.Call):
        if node.receiver and (node.method in MAY_RETURN_ITSELF or is_in_place(node.method)):
            return _is_temporary(node.receiver, context)
        if name := context.name(node.func):
            return name.startswith("torch.") and name != "torch.as_tensor"
        return not context.facts.callees(node) and bool(context.tensor_call(node) and context.value(node).is_tensor)
    return isinstance(node, n.BinOp | n.UnaryOp) or (isinstance(node, n.Attribute) and node.label == "data")


def _gains_history(use: Node, context: Context) -> bool:
    """Whether this use would drag the wrapped tensor into a graph, were the two one object."""
    match parent := use.parent:
        case n.Attribute(label="requires_grad" | "data") if is_stored(parent):
            return True
        case n.AugAssign() if use is parent.target:
            return requires_grad(context.value(parent.value)) is not False
        case n.Subscript(parent=n.Assign() | n.AugAssign() as statement) if use is parent.value and is_stored(parent):
            return requires_grad(context.value(statement.value)) is not False
    call = method_on(use)
    if call is None or not is_in_place(call.method):
        return False
    return call.method == "requires_grad_" or any(
        requires_grad(value) is not False and bool(value.tensors) for value in map(context.value, call.args)
    )


def _remove_statement(call: n.Call, context: Context) -> Change | None:
    """`x, y = Variable(x), Variable(y)` would be left as `x, y = x, y`."""
    statement = call.enclosing(n.Statement)
    if statement is None or not _does_nothing(statement, context):
        return None
    branch = statement.enclosing(n.Branch)
    if branch and branch.parent and all(_does_nothing(each, context) for each in branch.body.statements):
        branches = list(branch.parent.children)
        if branch.label == "else":
            start, end = (call.file.line_end(each.end) for each in branches[-2:])
            return context.edit.splice(branch, start, end, "")
        if len(branches) == 1 and all(
            each.func.label in ("isinstance", "is_tensor", "type") for each in branch.test.find(n.Call)
        ):
            return context.edit.delete(branch.parent)
    return context.edit.delete(statement)


def _does_nothing(statement: Node, context: Context) -> bool:
    if not isinstance(statement, n.Assign) or len(statement.targets) != 1:
        return False
    sides = [side.children if isinstance(side, n.Tuple) else [side] for side in statement.children]

    def unwrapped(node: Node) -> str | None:
        if not isinstance(node, n.Call) or context.name(node.func) != VARIABLE or node.starred:
            return node.text if is_dotted_name(node) else None
        data = node.arg(0, "data")
        plain = (
            data and is_dotted_name(data) and not _grad_flag(node, context) and not _needs_detach(node, data, context)
        )
        return data.text if data and plain else None

    return [target.text for target in sides[0]] == [unwrapped(value) for value in sides[1]]
