from collections.abc import Iterator

from fixers.context import Context
from fixers.edits.templates import concatenate
from fixers.findings import Proposal, fixed, todo
from fixers.queries.classes import family, methods_named, reads, returned, super_calls
from fixers.queries.library import will_meet
from fixers.queries.origins import history, verbatim
from fixers.queries.purity import Cost, can_repeat
from fixers.queries.uses import call_taking
from fixers.rewrites.methods import add_after, define
from fixers.rule import Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_REGISTERS = ("timm.models.registry.register_model", "timm.models.register_model")
_TRANSFORMERS = ("timm.models.vision_transformer.VisionTransformer", "timm.models.VisionTransformer")
_BY_NAME = ("timm.create_model", "timm.models.create_model")
_SAME_MODEL = ("eval", "train", "to", "cuda", "half")
_NOW_GIVEN = ("pretrained_cfg", "pretrained_cfg_overlay", "cache_dir")
_POOLED = "timm-features-unpooled"


class TimmModels(Rule):
    """Keep a project's own timm models working: their factories, their dropout and their `forward`.

    `create_model` passes three more keywords to a registered function. A vision transformer's `drop_rate` now acts
    only before the head. Its `forward` now pools what `forward_features` returns, which used to be pooled already.
    """

    name = "timm-models"
    references = (*_REGISTERS, *_TRANSFORMERS)
    methods = ("forward_features",)
    example_era = ((1, 8), (3, 8))
    before = """
        from timm.models.vision_transformer import VisionTransformer
        model = VisionTransformer(drop_rate=0.1)
    """
    after = before.replace("drop_rate=0.1", "pos_drop_rate=0.1, proj_drop_rate=0.1")

    def transform(self, node: Node, context: Context) -> Iterator[Proposal]:
        name, parent = context.name(node), node.parent
        if not will_meet("timm-factory-keywords", context):
            return
        if isinstance(node, n.Call):
            yield from _features(node, context)
        elif isinstance(parent, n.FunctionDef) and name in _REGISTERS:
            yield from _factory(parent, context)
        elif isinstance(parent, n.Call) and name in _TRANSFORMERS:
            yield from _dropout(parent, context)
        elif name in _TRANSFORMERS and isinstance(parent, n.Argument) and isinstance(parent.parent, n.Bases):
            cls = node.enclosing(n.ClassDef)
            yield from _subclass(cls, context) if cls and context.predates(_POOLED).surely else ()


def _features(call: n.Call, context: Context) -> Iterator[Proposal]:
    """Of a model that timm made by name. Those that pooled here are the transformers."""
    steps = history(call.receiver or call, context, lambda it: isinstance(it, n.Call) and it.method in _SAME_MODEL)
    made = [it for it in steps if isinstance(it, n.Call) and context.name(it.func) in _BY_NAME]
    kinds = {str(context.value(name).const).partition("_")[0] for it in made if (name := it.arg(0, "model_name"))}
    if kinds & {"vit", "deit", "swin", "beit", "cait"} and context.predates(_POOLED).maybe:
        pooled = context.edit.replace(
            call, "$model.forward_head($it, pre_logits=True)", it=call, model=verbatim(call.receiver or call)
        )
        message = "timm's forward_features returned one vector for each image, and now returns all tokens."
        sure = len(kinds) == 1 and context.before(_POOLED) and can_repeat(call.receiver or call, context)
        yield fixed(message, pooled) if sure else todo(f"{message} Pass them to forward_head, with pre_logits=True.")


def _factory(function: n.FunctionDef, context: Context) -> Iterator[Proposal]:
    """Keywords that go on to timm's own builders are taken there."""
    rest = next((each for each in function.parameters.items if each.label == "**"), None)
    if not rest or "pretrained_cfg" in function.text or not context.predates("timm-factory-keywords").surely:
        return
    takers = [call for use in reads(function, rest.name) if (call := call_taking(use))]
    if not takers or not all(_is_constructor(call, context) for call in takers):
        return
    code = concatenate([f"{name}=None, " for name in _NOW_GIVEN])
    message = f"timm's create_model now also passes {', '.join(_NOW_GIVEN)}, which this model does not take."
    yield fixed(message, context.edit.splice(function.parameters, rest.start, rest.start, code), at=function.name)


def _is_constructor(call: n.Call, context: Context) -> bool:
    return call.func.label[:1].isupper() and not any(
        "build_model_with_cfg" in it.text for it in context.facts.callees(call)
    )


def _dropout(call: n.Call, context: Context) -> Iterator[Proposal]:
    rate = call.argument(None, "drop_rate")
    if not rate or rate.value.text in ("0", "0.", "0.0") or not context.predates("timm-drop-rate").surely:
        return
    if any(call.argument(None, name) for name in ("pos_drop_rate", "proj_drop_rate")):
        return
    message = "drop_rate now acts only before the head. What it did is pos_drop_rate and proj_drop_rate."
    both = context.edit.replace(
        rate, "pos_drop_rate=$it, proj_drop_rate=$again", it=rate.value, again=verbatim(rate.value)
    )
    yield fixed(message, both) if can_repeat(rate.value, context, Cost.ARITHMETIC) else todo(message)


def _subclass(cls: n.ClassDef, context: Context) -> Iterator[Proposal]:
    features, relatives = cls.methods.get("forward_features"), family(cls, context)
    for call in super_calls(cls.methods["__init__"]) if "__init__" in cls.methods else ():
        yield from _dropout(call, context)
    inherited = (
        super_calls(features) if features else [it for it in cls.find(n.Call) if it.method == "forward_features"]
    )
    for call in inherited:
        yield todo("timm's forward_features returned the class token, and now returns all. Take [:, 0].", at=call)
    if not features or "forward" in cls.methods or len(features.parameters.items) != 2:
        return
    if any(isinstance(value, n.Tuple) for value in returned(features)) or methods_named("forward_head", relatives):
        yield todo(
            "timm's forward now pools what this returns, and passes it keywords. Define forward.", at=features.name
        )
        return
    forward = add_after(features, [define("forward(self, x)", ["return self.head(self.forward_features(x))"])], context)
    yield fixed(
        "timm's forward now pools what forward_features returns, so keep the old one.", forward, at=features.name
    )
