from fixers.context import Context
from fixers.findings import note, todo
from fixers.rule import Outcome, Rule
from fixers.syntax.nodes import Call

_DEPRECATED = {
    "torch.jit.script": "torch.compile is no drop-in replacement",
    "torch.jit.trace": "torch.export is no drop-in replacement",
    "torch.quantization.quantize_dynamic": "its successor is the separate package torchao",
}


class RetiredFeatures(Rule):
    """Report features that torch has retired without an equal successor.

    TorchScript and dynamic quantisation still work, with a warning. Named tensors are gone.
    """

    name = "retired-features"
    calls = (*_DEPRECATED, "torch.autograd.variable")
    methods = ("refine_names", "align_to", "align_as", "rename", "rename_")
    before = "traced = torch.jit.trace(model, example)"
    after = before

    def transform(self, call: Call, context: Context) -> Outcome:
        if (name := context.name(call.func)) in _DEPRECATED:
            return note(f"{name} is deprecated. It is left as it is: {_DEPRECATED[name]}.")
        if name == "torch.autograd.variable":
            return todo("This factory now raises. Use torch.tensor.", context.edit.retarget(call.func, "torch.tensor"))
        operation = context.tensor_call(call)
        if operation and context.value(operation.subject).is_tensor and context.target_has("named-tensors-removed"):
            return todo("Named tensors are gone. Drop the names, and order the dimensions with permute.")
        return None
