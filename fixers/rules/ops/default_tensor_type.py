import re

from fixers.context import Context
from fixers.findings import fixed, note
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_DTYPES = {"torch.FloatTensor": "float32", "torch.DoubleTensor": "float64", "torch.HalfTensor": "float16"}


class DefaultTensorType(Rule):
    """Replace `set_default_tensor_type` by `set_default_dtype`.

    It is deprecated. A CUDA type is only reported: `set_default_device` does not reach `torch.Tensor(...)`.
    """

    name = "default-tensor-type"
    changed_in = "torch 2.1"
    calls = ("torch.set_default_tensor_type",)
    before = "torch.set_default_tensor_type('torch.DoubleTensor')"
    after = "torch.set_default_dtype(torch.float64)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        kind = call.arg(0, "t")
        dtype = kind and _DTYPES.get(context.name(kind) or context.value(kind).const)
        if not kind or not dtype or _may_undo_cuda(call):
            return note(
                "set_default_tensor_type is deprecated. Use set_default_dtype and set_default_device, "
                "once no torch.Tensor(...) relies on the default device."
            )
        return fixed(
            "Set the default dtype.",
            context.edit.retarget(call.func, "torch.set_default_dtype"),
            context.edit.replace(kind.parent or kind, f"torch.{dtype}"),
        )


def _may_undo_cuda(call: n.Call) -> bool:
    """Whether the file also makes CUDA the default, other than as an alternative to this call."""
    choices = [each for each in call.ancestors() if isinstance(each, n.If)]
    found = re.finditer(r"set_default_tensor_type\([^)]*cuda", call.file.text)
    return any(not any(choice.start <= each.start() < choice.end for choice in choices) for each in found)
