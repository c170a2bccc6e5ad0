from fixers.context import Context
from fixers.edits.model import Edit
from fixers.findings import fixed
from fixers.queries.callees import Callee, callee
from fixers.rewrites.arguments import without
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_RENAMED = {
    "torch.nn.Hardtanh": {"min_value": "min_val", "max_value": "max_val"},
    "torch.nn.ParameterList": {"parameters": "values"},
}
_CONVOLUTIONS = ("torch.nn.modules.conv._ConvNd", "torch.nn.modules.conv._ConvTransposeNd")
_GUMBEL = "torch.nn.functional.gumbel_softmax"
_PROFILE = "torch.autograd.profiler.profile"


class LayerArguments(Rule):
    """Follow changed signatures in `torch.nn` and its neighbours.

    `_ConvNd` needs a padding mode, `conv2d_forward` has a new name and takes the bias, `state_dict` wants keywords,
    `gumbel_softmax` ignores `eps`, and a few keywords and methods were renamed.
    """

    name = "layer-arguments"
    calls = (*_RENAMED, *_CONVOLUTIONS, _GUMBEL, _PROFILE)
    methods = ("__init__", "state_dict", "conv2d_forward", "_conv_forward", "is_better")
    before = "clip = nn.Hardtanh(min_value=0, max_value=20)"
    after = "clip = nn.Hardtanh(min_val=0, max_val=20)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        called = callee(call, context)
        edits = _of_function(called, context) if called else _of_method(call, context)
        return fixed("The signature has changed.", edits) if edits else None


def _of_function(called: Callee, context: Context) -> list[Edit]:
    call, edit = called.call, context.edit
    if names := _RENAMED.get(called.name):
        return [edit.rename(it, names[it.label]) for it in call.arguments if it.label in names]
    if called.name in _CONVOLUTIONS and not call.starred and not called.argument(10, "padding_mode"):
        return [edit.add_argument(call, "padding_mode='zeros'")]
    if called.name == _GUMBEL and (eps := called.argument(3, "eps")):
        return without(called, ["logits", "tau", "hard", "eps", "dim"], [eps], context)
    if (
        called.name == _PROFILE
        and (cuda := called.argument(None, "use_cuda"))
        and context.target_has("profiler-use-cuda")
    ):
        device = {"True": "'cuda'", "False": "None"}.get(cuda.value.text, "'cuda' if $flag else None")
        return [edit.replace(cuda, f"use_device={device}", flag=cuda.value)]
    return []


def _of_method(call: n.Call, context: Context) -> list[Edit]:
    owner, edit, facts = call.receiver, context.edit, context.facts
    if owner is None or call.starred or facts.defines(owner, call.method or ""):
        return []
    if call.method == "state_dict" and facts.is_a(owner, "torch.nn.", "torchvision.models."):
        names = ("destination", "prefix", "keep_vars")
        return [edit.rename(it, name) for it, name in zip(call.arguments, names) if not it.label]
    if call.method in ("conv2d_forward", "_conv_forward") and len(call.arguments) == 2:
        bias = "self.bias" if isinstance(owner, n.Call) else f"{owner.text}.bias"
        return [edit.rename(call.func, "_conv_forward"), edit.add_argument(call, f"bias={bias}")]
    if (
        call.method == "is_better"
        and facts.is_a(owner, "torch.optim.lr_scheduler.")
        and context.target_has("plateau-is-better")
    ):
        return [edit.rename(call.func, "_is_better")]
    return []
