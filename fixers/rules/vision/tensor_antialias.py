from fixers.analysis.values import Object
from fixers.bases.defaults import Default, DefaultRule
from fixers.context import Context
from fixers.queries.callees import Callee
from fixers.queries.origins import operation_of
from fixers.syntax import nodes as n

_POSITIONS = {"Resize": 3, "RandomResizedCrop": 4, "functional.resize": 4, "functional.resized_crop": 7}
_GIVES_TENSOR = {"ToTensor": True, "PILToTensor": True, "Normalize": True, "ToPILImage": False}


def _for_tensors(called: Callee, context: Context) -> str | None:
    nearest = any(each.text.endswith("NEAREST") for each in called.call.arguments)
    if nearest or context.predates("tensor-transforms-added").surely:
        return None
    tensor = None if called.call.method == "__init__" else _gets_tensor(called, context)
    if tensor is None:
        return "None" if context.predates("resize-antialias").surely else None
    return "False" if tensor else None


def _gets_tensor(called: Callee, context: Context) -> bool | None:
    call, functional = called.call, "functional" in called.name
    if isinstance(call.parent, n.List) and not functional:
        steps = [operation_of(step, context) for step in call.parent.children]
        at = call.parent.children.index(call)
        if earlier := [_GIVES_TENSOR[step] for step in steps[:at] if step in _GIVES_TENSOR]:
            return earlier[-1]
        if next((step for step in steps[at:] if step in _GIVES_TENSOR), "").endswith("ToTensor"):
            return False
    given = context.value(called.arg(0, "img") or call) if functional else context.facts.inputs(call)
    return True if given.is_tensor else False if given.only(Object) else None


class TensorAntialias(DefaultRule):
    """Keep resizing tensors without antialiasing.

    It is now on by default. PIL images were always antialiased, so where the input may be either, the rule passes
    `None`, which keeps both as they were.
    """

    name = "tensor-antialias"
    example_era = ((1, 13), (3, 7))
    before = "prepare = transforms.Compose([transforms.ToTensor(), transforms.Resize(64)])"
    after = "prepare = transforms.Compose([transforms.ToTensor(), transforms.Resize(64, antialias=False)])"
    defaults = {
        f"torchvision.transforms.{name}": Default(position, "antialias", _for_tensors, "resize-antialias")
        for name, position in _POSITIONS.items()
    }
