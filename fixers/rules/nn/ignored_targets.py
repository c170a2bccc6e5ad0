from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome, Rule
from fixers.rules.nn.construction import applied, repeatable
from fixers.rules.nn.losses import Loss, loss_at
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class IgnoredTargets(Rule):
    """Keep a loss at 0 when all of its targets are ignored.

    The mean over no targets is now NaN. That happens to one step of a padded batch, or to an unlabelled crop. Targets
    that are flattened from whole sequences always hold a token, and are left.
    """

    name = "ignored-targets"
    kinds = (n.Call,)
    run_order = 4
    before = "loss = F.cross_entropy(scores, words[t], ignore_index=0)"
    after = "loss = F.cross_entropy(scores, words[t], ignore_index=0).where((words[t] != 0).any(), 0.0)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        loss = loss_at(call, context)
        if not loss or loss.kind not in ("nll_loss", "cross_entropy") or loss.reduction(context) != "mean":
            return None
        index = _ignored_index(loss, context)
        if not index or not _cheap(loss.target, context) or not context.predates("ignored-targets-nan").surely:
            return None
        if any(it.func.label in ("view", "reshape", "flatten") for it in _made_by(loss.target, context)):
            return None
        edit = context.edit.wrap(call, "$it.where(($y != $index).any(), 0.0)", y=loss.target.text, index=index)
        return fixed("The loss was 0, not NaN, when every target was ignored.", edit)


def _cheap(target: Node, context: Context) -> bool:
    """Whether the targets can be written a second time: as they are, reshaped or converted."""
    if not isinstance(target, n.Call):
        return repeatable(target)
    if context.name(target.func) in ("torch.tensor", "torch.as_tensor", "torch.from_numpy"):
        return len(target.arguments) == 1 and all(
            repeatable(it) and not context.value(it).tensors for it in target.args
        )
    converts = target.method in ("long", "squeeze", "contiguous", "detach", "to")
    plain = not any(any(it.find(n.Call)) for it in target.arguments)
    return converts and plain and target.receiver is not None and _cheap(target.receiver, context)


def _made_by(node: Node, context: Context) -> list[n.Call]:
    inner = _made_by(node.receiver, context) if isinstance(node, n.Call) and node.receiver else []
    return inner + [it for it in context.facts.origins(node) if isinstance(it, n.Call)]


def _ignored_index(loss: Loss, context: Context) -> str | None:
    if loss.setting("ignore_index", context).is_none:
        return "-100" if any(it.text == "-100" for it in loss.call.file.nodes if type(it) is n.UnaryOp) else None
    if loss.layer is not None:
        return f"{applied(loss.call).text}.ignore_index" if repeatable(applied(loss.call)) else None
    index = loss.call.arg(4, "ignore_index")
    return index.text if index and not any(index.find(n.Call)) else None
