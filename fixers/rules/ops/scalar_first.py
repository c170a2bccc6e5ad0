from collections.abc import Callable

from fixers.context import Context, TensorCall
from fixers.edits.model import Code
from fixers.findings import Proposal, fixed, todo
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_PRODUCTS = ("addmm", "addmv", "addr", "addbmm", "baddbmm")
_SIGNATURES = {
    **dict.fromkeys(("add", "sub"), (1, ["alpha"])),
    **dict.fromkeys(("addcmul", "addcdiv"), (2, ["value"])),
    **dict.fromkeys(_PRODUCTS, (2, ["beta", "alpha"])),
}
"""How many tensors follow the scalars, and the scalars' keywords."""


class ScalarFirst(Rule):
    """Pass the factors of `add_`, `addcmul_`, `addmm` and their kin by keyword.

    The overloads that take the scalar first warn. A lone scalar of `addmm` is `beta`, not `alpha`.
    """

    name = "scalar-first"
    calls = tuple(f"torch.{name}" for name in _SIGNATURES)
    methods = tuple(name + suffix for name in _SIGNATURES for suffix in ("", "_"))
    before = "exp_avg.mul_(beta1).add_(1 - beta1, grad)"
    after = "exp_avg.mul_(beta1).add_(grad, alpha=1 - beta1)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        operation = context.tensor_call(call)
        if not operation or call.starred or operation.op.rstrip("_") not in _SIGNATURES:
            return None
        count, keywords = _SIGNATURES[operation.op.rstrip("_")]
        scalars = operation.args[:-count]
        if not 0 < len(scalars) <= len(keywords) or not _is_torch(operation, context):
            return None
        kept: list[Node] = call.args[: operation.skip]
        answer: Callable[..., Proposal] = fixed
        if operation.skip and operation.op in _PRODUCTS:  # torch.addmm(beta, input, alpha, a, b)
            first = context.value(kept[0])  # which this very call makes the analysis take for some tensor
            if len(scalars) == 1 and (context.value(scalars[0]).is_number or first.dtype or first.rank):
                keywords = ["alpha"]
            else:
                known = len(scalars) > 1 or first.is_number or context.value(scalars[0]).is_tensor
                answer = fixed if known else todo
                kept, scalars = scalars[:1], [*kept, *scalars[1:]]
        named = [context.edit.code(call, f"{keyword}=$it", it=it) for keyword, it in zip(keywords, scalars)]
        options = [each for each in call.arguments if each.label]
        arguments: list[Node | Code] = [*kept, *call.args[-count:], *named, *options]
        edit = context.edit.replace(call, "$function($arguments)", function=call.func, arguments=arguments)
        return answer(f"Pass {' and '.join(keywords[: len(scalars)])} by keyword.", edit)


def _is_torch(operation: TensorCall, context: Context) -> bool:
    """`add` and `sub` are common names, so an unknown receiver is not enough."""
    if operation.skip or operation.op not in ("add", "sub") or context.value(operation.subject).is_tensor:
        return True
    factor, other = map(context.value, operation.args)
    used = not isinstance(operation.call.parent, n.ExprStatement)
    tensors = context.value(operation.subject).tensors or other.is_tensor
    return used and bool(tensors) and (factor.is_number or factor.unknown)
