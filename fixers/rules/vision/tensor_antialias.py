from fixers.analysis.values import Object
from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.origins import operation_of
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_POSITIONS = {"Resize": 3, "RandomResizedCrop": 4, "functional.resize": 4, "functional.resized_crop": 7}
"""Where `antialias` stands."""
_GIVES_TENSOR = {"ToTensor": True, "PILToTensor": True, "Normalize": True, "ToPILImage": False}


class TensorAntialias(Rule):
    """Keep resizing tensors without antialiasing.

    It is now on by default. PIL images were always antialiased, so where the input may be either, the rule passes
    `None`, which keeps both as they were.
    """

    name = "tensor-antialias"
    calls = tuple(f"torchvision.transforms.{name}" for name in _POSITIONS)
    example_era = ((1, 13), (3, 7))
    before = "prepare = transforms.Compose([transforms.ToTensor(), transforms.Resize(64)])"
    after = "prepare = transforms.Compose([transforms.ToTensor(), transforms.Resize(64, antialias=False)])"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        kind = (context.name(call.func) or "").removeprefix("torchvision.transforms.")
        if kind not in _POSITIONS or call.starred or call.argument(_POSITIONS[kind], "antialias"):
            return None
        if context.predates("tensor-transforms-added").surely or any(
            each.text.endswith("NEAREST") for each in call.arguments
        ):
            return None
        tensor = _gets_tensor(call, "functional" in kind, context)
        if (
            tensor is False
            or (tensor is None and not context.predates("resize-antialias").surely)
            or not context.before("resize-antialias")
        ):
            return None
        edit = context.edit.add_argument(call, "antialias=False" if tensor else "antialias=None")
        return fixed("Tensors were not antialiased by default.", edit)


def _gets_tensor(call: n.Call, functional: bool, context: Context) -> bool | None:
    if isinstance(call.parent, n.List) and not functional:
        steps = [operation_of(step, context) for step in call.parent.children]
        at = call.parent.children.index(call)
        if earlier := [_GIVES_TENSOR[step] for step in steps[:at] if step in _GIVES_TENSOR]:
            return earlier[-1]
        if next((step for step in steps[at:] if step in _GIVES_TENSOR), "").endswith("ToTensor"):
            return False
    given = context.value(call.arg(0, "img") or call) if functional else context.facts.inputs(call)
    return True if given.is_tensor else False if given.only(Object) else None
