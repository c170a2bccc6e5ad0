from fixers.analysis.library.operators import BOOL_MASKS
from fixers.analysis.values import BOOL, BYTE
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.rule import Outcome, Rule
from fixers.rules.masks.mask_uses import selects
from fixers.rules.usage import method_on
from fixers.syntax import nodes as n


class MaskNegation(Rule):
    """Negate a comparison's result with `~`.

    It was uint8, and is bool: `1 - mask` raises, and `mask ^ 1` silently gives integers that then index by position.
    `1 - mask` on a float or integer mask is arithmetic, and stays.
    """

    name = "mask-negation"
    changed_in = "torch 1.2"
    labels = ((n.BinOp, "-"), (n.BinOp, "^"))
    before = "padding = torch.ones(3).eq(0)\nkept = scores[1 - padding]"
    after = "padding = torch.ones(3).eq(0)\nkept = scores[~padding]"

    def transform(self, node: n.BinOp, context: Context) -> Outcome:
        one, mask = (node.right, node.left) if node.label == "^" and node.right.text == "1" else (node.left, node.right)
        value = context.value(mask)
        if not isinstance(one, n.Number) or one.value != 1 or not (value.tensors or value.unknown):
            return None
        dtypes = {tensor.dtype for tensor in value.tensors} | ({None} if value.unknown else set())
        if dtypes == {BOOL} and value.is_tensor:
            if node.label == "-" or context.before(BOOL_MASKS):
                certain = node.label == "-" or selects(node, context)
                if node.label == "-":
                    context.shows(BOOL_MASKS, node)
                return fixed(
                    "Negate the mask with ~.", context.edit.replace(node, "~$mask", mask=mask), certain=certain
                )
            return None
        if not dtypes & {BOOL, None} or context.dating.era.torch >= BOOL_MASKS:
            return None
        if selects(node, context, by_index=dtypes <= {BOOL, BYTE}):
            return fixed("This may be a bool or a uint8 mask.", context.edit.replace(node, "$mask == 0", mask=mask))
        cast = method_on(node)
        if (
            node.label == "-"
            and cast
            and cast.method in ("float", "double", "long")
            and (value.is_tensor or BOOL in dtypes)
        ):
            return fixed(
                "This may be a bool mask: convert it first.",
                context.edit.replace(cast, f"1 - $mask.{cast.method}()", mask=mask),
            )
        if BOOL in dtypes and value.is_tensor and node.label == "-":
            edit = context.edit.replace(node, "$mask == 0", mask=mask)
            if dtypes <= {BOOL, BYTE}:
                return fixed("This may be a bool or a uint8 mask.", edit)
            return todo("This is sometimes a comparison's result, for which `1 - x` now raises. Use `~x` there.", edit)
        return None
