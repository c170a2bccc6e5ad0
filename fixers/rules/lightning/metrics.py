from collections.abc import Iterator

from fixers.bases.library import LibraryNames, proposals
from fixers.bases.table import Advice, Move, Row
from fixers.context import Context
from fixers.findings import Proposal, todo
from fixers.queries import bindings
from fixers.queries.library import is_guarded, will_meet
from fixers.queries.uses import call_of
from fixers.rewrites.lightning import metric_task
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_RENAMED = """F1:F1Score FBeta:FBetaScore IoU:JaccardIndex MatthewsCorrcoef:MatthewsCorrCoef AverageMeter:MeanMetric
    PearsonCorrcoef:PearsonCorrCoef SpearmanCorrcoef:SpearmanCorrCoef WER:text.WordErrorRate
    PSNR:image.PeakSignalNoiseRatio SSIM:image.StructuralSimilarityIndexMeasure SNR:audio.SignalNoiseRatio
    SI_SDR:audio.ScaleInvariantSignalDistortionRatio SI_SNR:audio.ScaleInvariantSignalNoiseRatio
    functional.f1:functional.f1_score functional.fbeta:functional.fbeta_score functional.iou:functional.jaccard_index
    functional.r2score:functional.r2_score functional.psnr:functional.image.peak_signal_noise_ratio
    functional.ssim:functional.image.structural_similarity_index_measure functional.wer:functional.text.word_error_rate
    classification.F1:F1Score classification.IoU:JaccardIndex"""
_OLD_HOME = "pytorch_lightning.metrics"
_HOMES = ("torchmetrics", _OLD_HOME)
_WITH_TASK = {
    *(
        f"{home}.{path}{name}"
        for home in _HOMES
        for path in ("", "classification.")
        for name in metric_task.CLASSES.split()
    ),
    *(f"{home}.classification.accuracy.Accuracy" for home in _HOMES),
    *(
        f"{home}.functional.{path}{it}"
        for home in _HOMES
        for path in ("", "classification.")
        for it in metric_task.FUNCTIONS.split()
    ),
}
_ROWS: dict[str, Row] = {
    **{name: Move(name) for name in _WITH_TASK if not name.startswith(_OLD_HOME)},
    _OLD_HOME: Move("torchmetrics"),
    **{
        f"{home}.{pair.split(':')[0]}": Move(f"torchmetrics.{pair.split(':')[1]}")
        for home in _HOMES
        for pair in _RENAMED.split()
    },
    **{f"{home}.AUC": Advice("Use torchmetrics.utilities.compute.auc.") for home in _HOMES},
}


class LightningMetrics(LibraryNames):
    """Take Lightning's metrics from torchmetrics, under today's names, and tell them their task.

    A metric of classification used to tell from its inputs whether there were two classes, several, or several labels.
    Plain accuracy gets a small definition that still does. The others get `task='multiclass'` if they are given a
    number of classes and the project's only losses are of that kind.
    """

    name = "lightning-metrics"
    example_era = ((1, 8), (3, 8))
    before = "from pytorch_lightning.metrics import MeanSquaredError\nerror = MeanSquaredError()"
    after = "from torchmetrics import MeanSquaredError\nerror = MeanSquaredError()"
    rows = _ROWS

    def transform(self, node: Node, context: Context) -> Iterator[Proposal]:
        name = context.name(node) or ""
        if not will_meet("lightning-metrics-moved" if name.startswith(_OLD_HOME) else "torchmetrics-task", context):
            return
        whole = node if isinstance(node, n.Alias) else bindings.dotted(node, context)[-1]
        call, metric = call_of(whole), (context.name(whole) or "").rpartition(".")[2]
        if call and context.name(whole) in _WITH_TASK and metric_task.lacks_task(call, metric, context):
            if is_guarded(call, context, frozenset({"TypeError"})):
                return
            if helper := metric_task.as_helper(call, metric, context):
                yield from [helper] * (node is whole)
                return
            yield from metric_task.with_task(call, metric, context) if node is whole else ()
        if (
            call
            and node is whole
            and metric.lower() == "psnr"
            and not call.argument(2 * metric.islower(), "data_range")
        ):
            yield todo("This took the range of the targets, and must now be given `data_range`.")
        moved = super().transform(node, context)
        yield from proposals(moved)
