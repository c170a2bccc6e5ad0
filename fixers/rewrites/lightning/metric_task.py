"""The metrics that told the kind of classification from their inputs, and must now be told it."""

from collections.abc import Iterator

from fixers.context import Context
from fixers.findings import Proposal, fixed, note, todo
from fixers.rewrites.definitions import use_helper
from fixers.rewrites.rows import Advice, Becomes, port_arguments, written_out
from fixers.syntax import nodes as n

CLASSES = """Accuracy Precision Recall F1 F1Score FBeta FBetaScore Specificity StatScores AUROC AveragePrecision ROC
    PrecisionRecallCurve ConfusionMatrix IoU JaccardIndex CohenKappa MatthewsCorrcoef MatthewsCorrCoef"""
FUNCTIONS = """accuracy precision recall f1 f1_score fbeta fbeta_score specificity stat_scores auroc average_precision
    roc precision_recall_curve confusion_matrix iou jaccard_index cohen_kappa matthews_corrcoef"""

_CLASS = '''
    class AnyTaskAccuracy(torchmetrics.MeanMetric):
        """Accuracy for any kind of classification, which it tells from its inputs."""

        def update(self, preds, target):
            if preds.numel() != target.numel():
                preds = preds.argmax(1)
            elif preds.is_floating_point():
                preds = preds >= 0.5
            super().update((preds.flatten() == target.flatten()).float())
'''
_FUNCTION = '''
    def any_task_accuracy(preds, target):
        """Accuracy for any kind of classification, which it tells from its inputs."""
        if preds.numel() != target.numel():
            preds = preds.argmax(1)
        elif preds.is_floating_point():
            preds = preds >= 0.5
        return (preds.flatten() == target.flatten()).float().mean()
'''
_ROWS = {
    "compute_on_step": Becomes(""),
    "mdmc_average": Becomes(Advice("Use `multidim_average`."), {"'global'": "", "None": ""}),
    "pos_label": Becomes(Advice("The positive label is now 1."), {"1": "", "None": ""}),
    **dict.fromkeys(("multiclass", "is_multiclass", "multilabel"), Becomes(Advice("`task` says that now."))),
    **dict.fromkeys(("subset_accuracy", "absent_score", "reduction"), Becomes(Advice("See `average`."))),
}
_ONE_OF_MANY = {"CrossEntropyLoss", "cross_entropy", "NLLLoss", "nll_loss"}
_EACH_BY_ITSELF = {"BCELoss", "BCEWithLogitsLoss", "binary_cross_entropy", "binary_cross_entropy_with_logits"}


def lacks_task(call: n.Call, metric: str, context: Context) -> bool:
    """The first option is now the task, and used to be a number."""
    if call.starred or call.argument(None, "task"):
        return False
    first = call.arg(2 * metric.islower())
    value = context.value(first) if first else None
    return not value or value.is_number or not value.is_scalar("str") and context.predates("torchmetrics-task").surely


def as_helper(call: n.Call, metric: str, context: Context) -> Proposal | None:
    """Plain accuracy needs no number of classes, and so has a form that is right for every task."""
    inputs = call.arguments[: 2 * metric.islower()]
    rest = [it for it in call.arguments if it not in inputs]
    idle = (
        it.label in ("compute_on_step", "num_classes") or it.text.replace('"', "'") == "average='micro'" for it in rest
    )
    if metric.lower() != "accuracy" or not all(idle) or _classes(call, metric) and _is_multiclass(context):
        return None
    helper = use_helper(_FUNCTION if inputs else _CLASS, call.func, context)
    message = f"{metric} must now be told the task and the number of classes, so a small definition here tells them."
    return fixed(message, helper, context.edit.remove_items(call, rest))


def with_task(call: n.Call, metric: str, context: Context) -> Iterator[Proposal]:
    edit, classes = context.edit, _classes(call, metric)
    yield from port_arguments(call, _ROWS, context)
    message = (
        f"{metric} must now be given task='binary', 'multiclass' with num_classes, or 'multilabel' with num_labels."
    )
    if not classes or written_out(classes.value, context) in ("1", "None") or len(call.args) > 1 + 2 * metric.islower():
        yield todo(message)
        return
    edits = [
        edit.add_argument(call, "task='multiclass'"),
        *([] if classes.label else [edit.rename(classes, "num_classes")]),
    ]
    if not _is_multiclass(context):
        yield todo(message, edits)
        return
    yield fixed(f"{metric} must now be told the task. The project's only losses choose one class of several.", edits)
    if metric.lower() in ("iou", "jaccardindex", "jaccard_index") or "macro" in call.text:
        yield note("A class that occurs in neither the predictions nor the targets is now left out of the mean.")


def _classes(call: n.Call, metric: str) -> n.Argument | None:
    return call.argument(None if metric.islower() or metric == "Accuracy" else 0, "num_classes")


def _is_multiclass(context: Context) -> bool:
    mentioned = context.facts.project.mentioned
    return bool(mentioned & _ONE_OF_MANY) and not mentioned & _EACH_BY_ITSELF
