from fixers.context import Context
from fixers.edits.model import Edit
from fixers.findings import fixed, note
from fixers.queries.origins import steps_back
from fixers.rewrites.arguments import name_arguments
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_MODELS = "torchvision.models"
_IMAGENET = "IMAGENET1K_V1"
_WEIGHTS = {"detection": "COCO_V1", "segmentation": "COCO_WITH_VOC_LABELS_V1", "video": "KINETICS400_V1"}
_OTHER = ("quantization", "optical_flow", "backbone")
_BUILDERS = ("res", "wide_", "vgg", "alexnet", "densenet", "inception_", "googlenet", "squeezenet", "mobilenet_")
_LATER_BUILDERS = ("shufflenet_", "mnasnet", "efficientnet_", "regnet_", "convnext_", "vit_")


class PretrainedFlag(Rule):
    """Replace `pretrained=` by the weights that it meant.

    The flag warns. `DEFAULT` is no substitute, since for many models it names newer weights.
    """

    name = "pretrained-flag"
    calls = (f"{_MODELS}.*",)
    labels = ((n.Argument, "pretrained"),)
    before = """
        from torchvision import models
        net = models.resnet50(pretrained=True)
    """
    after = """
        from torchvision import models
        net = models.resnet50(weights='IMAGENET1K_V1')
    """

    def transform(self, node: n.Call | n.Argument, context: Context) -> Outcome:
        call = node.parent if isinstance(node, n.Argument) else node
        if not isinstance(call, n.Call):
            return None
        names = context.facts.names(call.func) if call is node else _looked_up(call, context)
        if not names:
            return None
        name = min(names)
        weights = next((weights for kind, weights in _WEIGHTS.items() if f".{kind}" in name), _IMAGENET)
        last = name.rpartition(".")[2]
        builder = last.startswith(_BUILDERS + _LATER_BUILDERS) or (
            weights != _IMAGENET and any(map(str.isdigit, last)) and last.islower()
        )
        flag = call.argument(0 if builder and "backbone" not in name else None, "pretrained")
        if flag and any(word in name for word in _OTHER):
            return note("pretrained= is deprecated. Pass the same weights as weights=.")
        edits = _flag_to_weights(flag, "weights", weights, context) if flag else []
        if backbone := call.argument(None, "pretrained_backbone"):
            edits += _flag_to_weights(backbone, "weights_backbone", _IMAGENET, context)
        if flag and not flag.label:
            edits += name_arguments(context, zip(("progress", "num_classes"), call.arguments[1 : len(call.args)]))
        untrained = flag.value.text == "False" if flag else not call.argument(None, "weights")
        warns = last in ("inception_v3", "googlenet") and untrained and not call.argument(None, "init_weights")
        if warns and not call.starred and context.predates("init-weights-warns").maybe:
            edits.append(context.edit.add_argument(call, "init_weights=True"))
        return fixed("Name the weights that the flag stood for.", edits) if edits else None


def _looked_up(call: n.Call, context: Context) -> set[str]:
    """The module, where the builder is `models.__dict__[name]` or `getattr(models, name)`."""
    found = set()
    for step in steps_back(call.func, context) or [call.func]:
        match step:
            case n.Subscript(value=n.Attribute(label="__dict__", value=module)):
                found.add(context.name(module) or "")
            case n.Call(func=n.Name(label="getattr"), args=[module, _]):
                found.add(context.name(module) or "")
            case _:
                found.add("")
    only_models = all(name.startswith(_MODELS) for name in found) and not context.facts.names(call.func)
    return {f"{name}." for name in found} if only_models else set()


def _flag_to_weights(flag: n.Argument, keyword: str, weights: str, context: Context) -> list[Edit]:
    value = context.value(flag.value)
    if not flag.label and not value.is_int and not (value.unknown and context.before("pretrained-deprecated")):
        return []  # that place now takes the weights themselves
    literal = {"True": f"'{weights}'", "1": f"'{weights}'", "False": "None", "0": "None", "None": "None"}
    template = literal.get(flag.value.text, f"'{weights}' if $flag else None")
    return [context.edit.replace(flag, f"{keyword}={template}", flag=flag.value)]
