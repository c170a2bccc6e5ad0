from fixers.analysis.values import Scalar, Value
from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.callees import callee
from fixers.queries.training.optimizers import ADAMS
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class AdamBetas(Rule):
    """Write Adam's betas as floats.

    `betas=(0, 0.9)`, common in GAN code, now raises because 0 is an integer.
    """

    name = "adam-betas"
    calls = ADAMS
    methods = ("__init__",)
    before = "optimizer = optim.Adam(params, betas=(0, 0.9))"
    after = "optimizer = optim.Adam(params, betas=(0.0, 0.9))"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        called = callee(call, context)
        betas = called.arg(2, "betas") if called and called.name in ADAMS else None
        if not betas:
            return None
        if isinstance(betas, n.Tuple | n.List):
            edits = [
                context.edit.replace(beta, f"{beta.value}.0")
                if isinstance(beta, n.Number)
                else context.edit.wrap(beta, "float($it)")
                for beta in betas.children
                if _may_be_int(context.value(beta))
            ]
        else:
            mixed = _may_be_int(context.facts.elements(context.value(betas)))
            edits = [context.edit.wrap(betas, "tuple(map(float, $it))")] if mixed else []
        return fixed("Adam now refuses an integer among its betas.", edits) if edits else None


def _may_be_int(value: Value) -> bool:
    return any(atom.type == "int" for atom in value.of(Scalar))
