from fixers.analysis.values import Items, Stream
from fixers.context import Context
from fixers.findings import fixed, note
from fixers.rule import Outcome, Rule
from fixers.syntax.nodes import Call

_DTYPES = {"Float": "float", "Double": "double", "Half": "half", "Long": "long", "Int": "int", "Byte": "uint8"}
_CURRENT = "torch.sparse_coo_tensor"
_UNCHECKED = "check_invariants=False"


class SparseConstructor(Rule):
    """Build sparse tensors with `torch.sparse_coo_tensor`.

    The typed constructors warn, and so does their successor unless it is told whether to check the indices.
    """

    name = "sparse-constructor"
    calls = (_CURRENT, *(f"torch.{home}.{kind}Tensor" for home in ("sparse", "cuda.sparse") for kind in _DTYPES))
    before = "adjacency = torch.sparse.FloatTensor(indices, values, shape)"
    after = "adjacency = torch.sparse_coo_tensor(indices, values, shape, check_invariants=False)"

    def transform(self, call: Call, context: Context) -> Outcome:
        names, edit = context.facts.names(call.func), context.edit
        if names == {_CURRENT}:
            if call.starred or call.argument(None, "check_invariants") or not context.before("sparse-checks-added"):
                return None
            return fixed("State that the indices are not checked.", edit.add_argument(call, _UNCHECKED), certain=True)
        name, message = context.name(call.func), "Use sparse_coo_tensor."
        sizes = len(call.args) == 1 or any(context.value(each).is_number for each in call.args)
        if name and not call.starred and len(call.args) in (2, 3) and not sizes and _has_entries(call, context):
            return fixed(message, edit.retarget(call.func, _CURRENT), edit.add_argument(call, _UNCHECKED))
        if not name or not sizes or len(call.args) != len(call.arguments):
            return note("This constructor is deprecated. Use torch.sparse_coo_tensor(indices, values, size).")
        whole = len(call.args) == 1 and not context.value(call.args[0]).is_number
        size = "$sizes" if whole else "[$sizes]"
        dtype = _DTYPES[name.rpartition(".")[2].removesuffix("Tensor")]
        device = ", device='cuda'" * (".cuda." in name)
        template = f"{_CURRENT}(size={size}, dtype=torch.{dtype}{device}, {_UNCHECKED})"
        return fixed(message, edit.replace(call, template, sizes=call.args))


def _has_entries(call: Call, context: Context) -> bool:
    """Whether the arguments are indices and values, where two or three unknown ones could be sizes."""
    shapes = (
        it for it in call.args[2:] if isinstance(it, Call) and it.func.label in ("Size", "size") or it.label == "shape"
    )
    return any(context.value(it).tensors or context.value(it).only(Items, Stream) for it in call.args) or any(shapes)
