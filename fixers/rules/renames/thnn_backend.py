from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class ThnnBackend(Rule):
    """Replace calls through a module's `_backend`.

    The table of THNN kernels behind it is gone. `Embedding` has an exact functional form; the others are reported.
    """

    name = "thnn-backend"
    labels = ((n.Attribute, "_backend"),)
    before = "out = embed._backend.Embedding.apply(words, weight, None, None, 2, False, False)"
    after = "out = nn.functional.embedding(words, weight, None, None, 2, False, False)"

    def transform(self, node: n.Attribute, context: Context) -> Outcome:
        kernel, owner = node.parent, context.value(node.value)
        if not isinstance(kernel, n.Attribute) or not kernel.label[0].isupper():
            return None
        if context.facts.defines(node.value, "_backend") or not (
            context.facts.is_a(node.value, "torch.") or (owner.unknown and context.uses_torch(node))
        ):
            return None
        match kernel.parent:
            case n.Attribute(label="apply", parent=n.Call() as call) as function if kernel.label == "Embedding":
                edits = [context.edit.replace(function, "torch.nn.functional.embedding")]
                padding = call.arg(2)
                if padding and context.value(padding).const == -1:
                    edits.append(context.edit.replace(padding, "None"))
                elif padding and not context.value(padding).is_none and context.value(padding).const is None:
                    edits.append(context.edit.replace(padding, "None if $row == -1 else $row", row=padding))
                return fixed("Call F.embedding. There, padding_idx=-1 is the last row, and None is no row.", edits)
        return todo(f"The back end's {kernel.label} is gone. Call the matching function of torch.nn.functional.")
