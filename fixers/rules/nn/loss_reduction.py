from fixers.analysis.values import Scalar
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.rule import Outcome, Rule
from fixers.rules.nn.construction import callee
from fixers.rules.nn.losses import given, parameters
from fixers.rules.nn.reductions import MEAN, flags_of, reduction_of, with_reduction
from fixers.syntax import nodes as n

KL_DIV = ("torch.nn.functional.kl_div", "torch.nn.KLDivLoss")


class LossReduction(Rule):
    """Replace `size_average` and `reduce` by `reduction`.

    Both flags warn, as does `reduction='elementwise_mean'`. `reduce=False` outranks `size_average`, and their
    positions differ from loss to loss.
    """

    name = "loss-reduction"
    changed_in = "torch 0.4.1"
    kinds = (n.Call,)
    before = "criterion = nn.CrossEntropyLoss(weights, False, 0)"
    after = "criterion = nn.CrossEntropyLoss(weights, reduction='sum', ignore_index=0)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        called = callee(call, context) if call.arguments else None
        if not called or not parameters(called.name):
            return None
        flags, named = flags_of(called, context), given(called, "reduction")
        if not flags:
            spelt = [named.value, *context.facts.origins(named.value)] if named else []
            old = {it for it in spelt if isinstance(it, n.String) and it.value == "elementwise_mean"}
            edits = [context.edit.replace(it, MEAN) for it in old]
            if edits and called.name not in KL_DIV:
                return fixed("'elementwise_mean' is now called 'mean'.", edits)
            return None
        reduction = reduction_of(flags, context)
        if reduction == MEAN and context.name(call.func) in KL_DIV:
            return None  # kl-div-mean replaces the flags
        if named and not all(context.value(flag.value).const is not None for flag in flags.values()):
            if any(atom.type == "bool" for flag in flags.values() for atom in context.value(flag.value).of(Scalar)):
                return todo("The old flags outrank reduction unless they are None. Have callers pass reduction.")
            return None
        return fixed("Say the same with reduction.", with_reduction(called, reduction, context))
