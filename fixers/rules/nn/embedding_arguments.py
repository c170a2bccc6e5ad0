from fixers.analysis.values import FLOAT, LONG
from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_OLD_SETTINGS = ("max_norm", "norm_type", "scale_grad_by_freq", "sparse")


class EmbeddingArguments(Rule):
    """Follow the new order of the functional embeddings' arguments.

    `F.embedding` gained `padding_idx` in third place, and `F.embedding_bag` now takes the indices before the weights.
    """

    name = "embedding-arguments"
    calls = ("torch.nn.functional.embedding", "torch.nn.functional.embedding_bag")
    before = "vectors = F.embedding(ids, table, 1.0)"
    after = "vectors = F.embedding(ids, table, max_norm=1.0)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        bag, edit = (context.name(call.func) or "").endswith("bag"), context.edit
        names = {"embedding_matrix": "weight", "indices": "input"}
        edits = [edit.rename(it, names[it.label]) for it in call.arguments if it.label in names]
        if bag and len(call.args) > 1:
            first, second = call.args[:2]
            kinds = context.value(first).dtype, context.value(second).dtype
            if kinds[0] == FLOAT or kinds[1] == LONG or kinds == (None, None) and context.before("embedding-order"):
                edits.append(
                    edit.splice(call, first.outer_start, second.outer_end, edit.code(call, "$b", b=[second, first]))
                )
        elif (
            not bag
            and call.args[2:]
            and (context.value(call.args[2]).is_scalar("float") or context.before("embedding-order"))
        ):
            edits += [edit.rename(it, name) for it, name in zip(call.arguments[2:], _OLD_SETTINGS) if not it.label]
        return fixed("The arguments have changed places.", edits) if edits else None
