from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome, Rule
from fixers.syntax.nodes import Attribute


class TransposeAttribute(Rule):
    """Spell out `.T` on tensors that are not matrices.

    It reverses all dimensions, and is deprecated for any rank but 2.
    """

    name = "transpose-attribute"
    labels = ((Attribute, "T"),)
    example_era = ((1, 4), (3, 7))
    before = "flipped = torch.ones(2, 3, 4).T"
    after = "flipped = torch.ones(2, 3, 4).permute(2, 1, 0)"

    def transform(self, node: Attribute, context: Context) -> Outcome:
        value = context.value(node.value)
        if not value.is_tensor or value.rank in (None, 2):
            return None
        assert value.rank is not None
        order = ", ".join(map(str, reversed(range(value.rank))))
        template = f"$x.permute({order})" if value.rank > 2 else "$x.t()"
        return fixed(f"The tensor has rank {value.rank}.", context.edit.replace(node, template, x=node.value))
