from fixers.analysis.values import Instance
from fixers.context import Context
from fixers.findings import fixed, note, todo
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_HINTS = {"Encoder": ["is_causal"], "Decoder": ["tgt_is_causal", "memory_is_causal"]}


class TransformerStack(Rule):
    """Keep `TransformerEncoder` and `TransformerDecoder` working as they did.

    They now pass `is_causal` hints, which a layer of one's own must accept. The encoder also tries nested tensors,
    which warns for most layers and zeroes the padded positions for the rest.
    """

    name = "transformer-stack"
    example_era = ((1, 4), (3, 7))
    calls = ("torch.nn.TransformerEncoder", "torch.nn.TransformerDecoder")
    before = "encoder = nn.TransformerEncoder(layer, 6)"
    after = "encoder = nn.TransformerEncoder(layer, 6, enable_nested_tensor=False)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        kind = (context.name(call.func) or "")[-7:]
        proposals = []
        if (
            kind == "Encoder"
            and context.predates("encoder-skips-padding").maybe
            and not call.starred
            and not call.argument(3, "enable_nested_tensor")
        ):
            edit = context.edit.add_argument(call, "enable_nested_tensor=False")
            proposals.append(fixed("Nested tensors were not used.", edit))
        layer = call.arg(0, f"{kind.lower()}_layer")
        for instance in context.value(layer).of(Instance) if layer else ():
            cls = context.facts.project.node(instance.cls.site)
            forward = cls.methods.get("forward") if isinstance(cls, n.ClassDef) else None
            if not layer or not forward:
                continue
            parameters = forward.parameters.items
            missing = [name for name in _HINTS[kind] if all(it.name != name and it.label != "**" for it in parameters)]
            if missing:
                end, text = parameters[-1].end, "".join(f", {name}=False" for name in missing)
                edit = context.edit.splice(forward.parameters, end, end, text)
                proposals.append(fixed(f"The layer is now called with {missing[0]}.", edit))
            if not context.facts.defines(layer, "self_attn") and not context.facts.is_a(layer, "torch.nn.Transformer"):
                proposals.append(todo("The stack now reads self_attn.batch_first from its first layer. Provide it."))
        if (
            not context.predates("transformer-is-causal").maybe and proposals
        ):  # the code is newer than the change, so there is nothing to keep
            return note("The stack passes is_causal hints to its layer, and reads self_attn.batch_first from it.")
        return proposals
