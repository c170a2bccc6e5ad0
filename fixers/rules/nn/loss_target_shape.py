from fixers.analysis.values import DENSE, Value
from fixers.context import Context
from fixers.edits.model import Edit
from fixers.findings import fixed, todo
from fixers.queries.purity import can_repeat
from fixers.queries.training.losses import Loss, loss_at
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_REGRESSION = ("mse_loss", "l1_loss", "smooth_l1_loss")
_RARELY = ("kl_div", "soft_margin_loss", "multilabel_soft_margin_loss", "margin_ranking_loss", "hinge_embedding_loss")


class LossTargetShape(Rule):
    """Give a loss's target the shape of its input.

    Losses paired elements one to one whenever the counts agreed. Regression losses now broadcast `(N, 1)` against
    `(N,)` to `(N, N)`, which gives another value; `binary_cross_entropy` now refuses such shapes.
    """

    name = "loss-target-shape"
    kinds = (n.Call,)
    run_order = 8
    precaution = True
    before = "loss = F.mse_loss(prediction, y)"
    after = "loss = F.mse_loss(prediction, y.view_as(prediction))"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        loss = loss_at(call, context)
        if not loss or loss.kind not in (*_REGRESSION, *_RARELY, "binary_cross_entropy"):
            return None
        given, target = context.value(loss.input), context.value(loss.target)
        same = _same_shape(given, target)
        if same or _made_alike(loss, context) or same is None and loss.kind in _RARELY:
            return None
        message = "Elements were paired one to one, whatever the shapes."
        if loss.kind == "binary_cross_entropy":
            return _pair(loss, message, context, certain=True) if context.before("bce-shape-checked") else None
        broadcast = loss.layer is None and loss.kind in ("mse_loss", "l1_loss") and target.common("grad")
        if not (broadcast and target.volatile is False) and context.before("paired-by-count"):
            return _pair(loss, message, context)
        if loss.kind in _REGRESSION and {given.rank, target.rank} == {1, 2}:
            column = (given if given.rank == 2 else target).shape
            if column and column[1] == 1:
                return todo("(N, 1) against (N,) broadcasts to (N, N), as it did, and now warns. It is probably a bug.")
        return None


def _same_shape(first: Value, second: Value) -> bool | None:
    if not (first.is_tensor and second.is_tensor) or first.rank is None or second.rank is None:
        return None
    if first.rank != second.rank or first.common("zero_dim") != second.common("zero_dim"):
        return False
    return all(a == b or None in (a, b) for a, b in zip(first.shape or (), second.shape or ()))


def _made_alike(loss: Loss, context: Context) -> bool:
    """Whether one operand is built to the other's shape, as by `ones_like(x)` or `zeros(x.size())`."""
    for made, model in ((loss.target, loss.input), (loss.input, loss.target)):
        spellings = (f"{model.text}.size()", f"{model.text}.shape", f"{model.text}.data.size()")
        for call in (made, *context.facts.origins(made)):
            if isinstance(call, n.Call) and call.enclosing(n.FunctionDef) is loss.call.enclosing(n.FunctionDef):
                alike = call.func.label.endswith(("_like", "view_as", "reshape_as", "expand_as"))
                if any(it.text in spellings or alike and it.text == model.text for it in call.args[:1]):
                    return len(context.facts.origins(made)) <= 1
    return False


def _pair(loss: Loss, message: str, context: Context, certain: bool = False) -> Outcome:
    """An unreduced loss has its input's shape, so that may not change."""
    edits = _paired(loss, context)
    if loss.reduction(context) in ("mean", "sum") or all(
        it.subject != (loss.input.start, loss.input.end) for it in edits
    ):
        return fixed(message, edits, certain=certain)
    return todo(f"{message} If these differ, give the target the shape of the input.", edits)


def _paired(loss: Loss, context: Context) -> list[Edit]:
    def shaped_as(node: Node, model: Node) -> list[Edit]:
        strided = any(tensor.layout != DENSE for tensor in context.value(node).tensors)
        return [context.edit.wrap(node, "$it.reshape_as($to)" if strided else "$it.view_as($to)", to=model)]

    if can_repeat(loss.input, context) and loss.setting("weight", context).is_none:
        return shaped_as(loss.target, loss.input)
    given = context.value(loss.input).shape
    if given and given[1:] == (1,) and loss.setting("weight", context).is_none:
        return [context.edit.wrap(loss.target, "$it.reshape(-1, 1)")]
    if can_repeat(loss.target, context):
        return shaped_as(loss.input, loss.target)
    operands = loss.call.args[:3] if loss.kind == "margin_ranking_loss" else (loss.input, loss.target)
    return [context.edit.wrap(node, "$it.reshape(-1)") for node in operands]
