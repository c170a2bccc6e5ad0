from fixers.context import Context
from fixers.findings import fixed, note, todo
from fixers.queries.spread import is_spread
from fixers.rewrites.arguments import name_arguments
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_NOW_BY_KEYWORD = ("export_params", "verbose", "training", "input_names", "output_names")
"""They followed the model, its inputs and the file."""
_WITHOUT_EFFECT = "example_outputs strip_doc_string enable_onnx_checker use_external_data_format _retain_param_name"
_MODES = {"True": "TRAINING", "False": "EVAL", "None": "EVAL"}
_LATER_OPSET = "The default opset is later now. Pass opset_version if what reads the file needs the old one."


class OnnxExport(Rule):
    """Keep the exporter that traces the model.

    `torch.onnx.export` now goes through `torch.export` by default. That needs the package onnxscript, refuses some
    models and writes other graphs. The old exporter warns, and has come to need the package onnx.
    """

    name = "onnx-export"
    calls = ("torch.onnx.export",)
    example_era = ((1, 8), (3, 7))
    before = "import onnx\ntorch.onnx.export(model, x, 'model.onnx', opset_version=11)"
    after = before.replace("=11", "=11, dynamo=False")

    def transform(self, call: n.Call, context: Context) -> Outcome:
        if call.argument(None, "dynamo") or is_spread(call, "dynamo", context):
            return None
        if not context.target_has("onnx-exporter-default") or not context.before("onnx-exporter-default"):
            return None
        edit = context.edit
        later = [(name, it) for i, name in enumerate(_NOW_BY_KEYWORD, 3) if (it := call.argument(i, name))]
        edits = name_arguments(context, later)
        if (training := dict(later).get("training")) and (mode := _MODES.get(training.value.text)):
            edits.append(edit.replace(training.value, f"torch.onnx.TrainingMode.{mode}"))
        edits += edit.remove_items(call, [it for it in call.arguments if it.label in _WITHOUT_EFFECT.split()])
        said = [fixed("Keep the exporter that traces the model.", edits, edit.add_argument(call, "dynamo=False"))]
        if not call.argument(None, "opset_version") and not call.starred:
            said.append(note(_LATER_OPSET))
        imported = (name for summary in context.facts.project.summaries for name in summary.imports)
        if not any(name.partition(".")[0] == "onnx" for name in imported):
            said.append(todo("Exporting now needs the package onnx, which this project does not import. Install it."))
        return said
