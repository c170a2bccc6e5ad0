from fixers.analysis.values import BOOL, BYTE, FLOAT
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.numbers.mask_uses import kinds_shown, may_be_mask, reshaped_uses, selects
from fixers.queries.uses import may_be_a_number, method_on
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class MaskNegation(Rule):
    """Negate a comparison's result with `~`.

    It was uint8, and is bool: `1 - mask` raises, and `mask ^ 1` silently gives integers that then index by position.
    `1 - mask` on a float or integer mask is arithmetic, and stays.
    """

    name = "mask-negation"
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
            if node.label == "-" or context.before("bool-masks"):
                certain = node.label == "-" or selects(node, context)
                if node.label == "-":
                    context.shows("bool-masks", node)
                return fixed(
                    "Negate the mask with ~.", context.edit.replace(node, "~$mask", mask=mask), certain=certain
                )
            return None
        if not dtypes & {BOOL, None} or not context.predates("bool-masks").maybe:
            return None
        masks_only = dtypes <= {BOOL, BYTE} and value.is_tensor
        negated = context.edit.replace(node, "$mask == 0", mask=mask)
        plausible = dtypes <= {BOOL, BYTE, None} and not may_be_a_number(value)
        proven = masks_only or plausible and selects(node, context, by_index=False, surely=True)
        if proven and selects(node, context, by_index=masks_only) and not _is_counted(node, context):
            return fixed("This may be a bool or a uint8 mask.", negated)
        cast = method_on(node) if node.label == "-" else None
        keeps_values = ("float", "double", "long") if masks_only else ("float", "double")
        if cast and cast.method in keeps_values and (value.is_tensor or BOOL in dtypes):
            edit = context.edit.replace(cast, f"1 - $mask.{cast.method}()", mask=mask)
            return fixed("This may be a bool mask: convert it first.", edit)
        if node.label == "-" and masks_only:
            if _is_counted(node, context):
                return fixed("This may be a bool mask, and is counted with.", context.edit.wrap(mask, "$it.byte()"))
            return fixed("This may be a bool or a uint8 mask.", negated)
        if node.label == "-" and BOOL in dtypes and value.is_tensor or selects(node, context, by_index=BOOL in dtypes):
            return todo("This is sometimes a comparison's result, which is now bool. Use `~x` there.", negated)
        if node.label == "-" and may_be_mask(mask, context) and context.uses_torch(node):
            kinds = kinds_shown(node, context)
            if kinds and "array" not in kinds:
                return todo("If this compares tensors, the result is now bool, which has no minus. Use `~x`.", negated)
        return None


def _is_counted(node: Node, context: Context) -> bool:
    """Whether it is added or subtracted, which bool does otherwise than uint8."""
    users = (use.parent for use in reshaped_uses(node, context))
    sums = (it for it in users if isinstance(it, n.BinOp | n.AugAssign) and it.label in ("+", "-", "+=", "-="))
    return any(
        it.children[0].text != "1" and FLOAT not in (context.value(side).dtype for side in it.children) for it in sums
    )
