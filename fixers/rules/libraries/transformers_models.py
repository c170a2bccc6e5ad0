from collections.abc import Iterator

from fixers.context import Context
from fixers.findings import Proposal, fixed, todo
from fixers.queries.classes import descendants, family
from fixers.queries.library import will_meet
from fixers.rule import Rule
from fixers.syntax import nodes as n

_CHANGE = "transformers-post-init"
_WITH_OTHER_WEIGHTS = ("Parameter", "LSTM", "GRU", "RNN", "Conv", "Bilinear", "Multihead", "Transformer", "PReLU")
_QUIETLY = "transformers.initialization.no_init_weights"


class TransformersModels(Rule):
    """End the `__init__` of a project's own transformers model with `post_init`, which `from_pretrained` now needs.

    It does what `init_weights` did. `from_pretrained` also builds the model without any numbers now, so a weight that
    the checkpoint lacks gets only what `_init_weights` gives it.
    """

    name = "transformers-models"
    labels = ((n.FunctionDef, "__init__"),)
    example_era = ((1, 6), (3, 8))
    before = """
        from transformers import BertModel, BertPreTrainedModel
        class Tagger(BertPreTrainedModel):
            def __init__(self, config):
                super().__init__(config)
                self.bert = BertModel(config)
                self.init_weights()
    """
    after = before.replace("init_weights", "post_init")

    def transform(self, method: n.FunctionDef, context: Context) -> Iterator[Proposal]:
        cls = method.parent and method.parent.parent
        if not isinstance(cls, n.ClassDef) or not context.predates(_CHANGE).maybe:
            return
        bases = [it for it in context.facts.bases(cls) if it.startswith("transformers.") and ".TF" not in it]
        if not any(it.endswith("Model") or "For" in it for it in bases) or not will_meet(_CHANGE, context):
            return
        relatives = family(cls, context)
        if any("post_init" in each.text for each in relatives):
            return
        calls = [it for it in method.find(n.Call) if it.func.text == "self.init_weights" and not it.arguments]
        message = "from_pretrained now needs post_init at the end of __init__."
        if any("init_weights" in each.methods for each in relatives):
            yield todo(f"{message} It calls init_weights, so name the project's own one otherwise.", at=method.name)
        elif calls:
            yield fixed(message, [context.edit.rename(call.func, "post_init") for call in calls], at=calls[-1])
        elif all(it.endswith("PreTrainedModel") for it in bases) and not _is_only_a_base(cls, context):
            quietly = context.edit.spelling(method).spell(_QUIETLY, method, bare=True)
            last = context.edit.insert_after(
                method.body.statements[-1], "with $it():\n    self.post_init()", it=quietly
            )
            yield fixed(message, last, at=method.name)
        own = any("_init_weights" in each.methods for each in relatives)
        if not own and (part := next(_unfilled(method, context, set()), None)):
            yield todo(
                f"from_pretrained no longer runs the initialisation of {part.func.label}. Unless the checkpoint has "
                "its weights, set them after loading.",
                at=method.name,
            )


def _is_only_a_base(cls: n.ClassDef, context: Context) -> bool:
    below = descendants(cls, context)
    return bool(below) and all("__init__" in each.methods for each in below) and "forward" not in cls.methods


def _unfilled(method: n.FunctionDef | n.Lambda, context: Context, seen: set[int]) -> Iterator[n.Call]:
    """The calls that make weights which the library's `_init_weights` does not know."""
    seen.add(method.site)
    for call in method.find(n.Call):
        name = context.name(call.func) or ""
        package, last = name.partition(".")[0], name.rpartition(".")[2]
        foreign = package not in ("", "torch", "transformers", "builtins", "collections") and last[:1].isupper()
        if foreign or name.startswith("torch.nn.") and last.startswith(_WITH_OTHER_WEIGHTS):
            yield call
        for callee in context.facts.callees(call):
            yield from () if callee.site in seen else _unfilled(callee, context, seen)
