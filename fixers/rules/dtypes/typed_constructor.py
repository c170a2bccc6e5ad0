from fixers.analysis.values import Container, Value
from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.origins import is_whole_size
from fixers.queries.uses import method_on
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_DTYPES = {"Float": "float", "Double": "double", "Half": "half", "Long": "long", "Int": "int", "Short": "short"}
_DTYPES |= {"Char": "int8", "Byte": "uint8", "Bool": "bool", "": ""}
_CHANGE_DEFAULTS = {"set_default_tensor_type", "set_default_dtype", "set_default_device"}


class TypedConstructor(Rule):
    """Make tensors with `torch.tensor` and the factories, not with typed constructors.

    `torch.FloatTensor(x)` means a size, data to copy or an array to share, depending on `x`. Each has its own
    function now. The constructors still work, so a call stays where the kind of its argument is not known.
    """

    name = "typed-constructor"
    calls = tuple(f"torch.{kind}Tensor" for kind in _DTYPES)
    run_order = 6
    before = "ids = torch.LongTensor([4, 0, 2])\nbias = torch.FloatTensor(2, 3).zero_()"
    after = "ids = torch.tensor([4, 0, 2])\nbias = torch.zeros(2, 3)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        name = context.name(call.func)
        if (
            name is None
            or not call.args
            or len(call.args) < len(call.arguments)
            or not context.predates("typed-constructors-outlived").maybe
        ):
            return None
        if _CHANGE_DEFAULTS & context.facts.project.mentioned:
            return None
        dtype = _DTYPES[name.removeprefix("torch.").removesuffix("Tensor")] or "float"
        first, edit = context.value(call.args[0]), context.edit
        typed = [f"dtype=torch.{dtype}"]
        if len(call.args) > 1 or first.is_int or is_whole_size(call.args[0], context):
            following = method_on(call)
            fill = following and {"zero_()": "zeros", "fill_(0)": "zeros", "fill_(1)": "ones"}.get(
                following.text.rpartition(".")[2]
            )
            template = f"torch.{fill or 'empty'}($sizes, $typed)"
            made = edit.replace(
                following if following and fill else call, template, sizes=call.args, typed=typed * (dtype != "float")
            )
        elif first.is_array:
            made = edit.replace(call, "torch.as_tensor($data, $typed)", data=call.args[0], typed=typed)
        elif _is_list_of_numbers(first, context):
            literal = [part.value for part in call.args[0].find(n.Number)] if _is_literal(call.args[0]) else []
            inferred = "float" if any(isinstance(each, float) for each in literal) else "long" if literal else None
            made = edit.replace(
                call, "torch.tensor($data, $typed)", data=call.args[0], typed=typed * (dtype != inferred)
            )
        else:
            return None
        return fixed("Use a factory function.", made)


def _is_literal(node: Node) -> bool:
    return all(
        isinstance(part, n.List | n.Tuple | n.Number) or part.label == "-" and type(part) is n.UnaryOp
        for part in node.walk()
    )


def _is_list_of_numbers(value: Value, context: Context, depth: int = 4) -> bool:
    if not depth or not value.every(lambda atom: type(atom) is Container and atom.kind == "list"):
        return False
    held = context.facts.elements(value)
    return held.is_number or _is_list_of_numbers(held, context, depth - 1)
