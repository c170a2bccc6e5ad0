from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class TensorToArray(Rule):
    """Copy a tensor to an array with `.numpy()`, not `np.array`.

    NumPy 2 passes `copy=` to the tensor's `__array__`, which does not take it, and warns.
    """

    name = "tensor-to-array"
    calls = ("numpy.array",)
    before = "values = np.array(torch.ones(3))"
    after = "values = torch.ones(3).numpy().copy()"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        tensor, dtype = call.arg(0), call.arg(1, "dtype")
        if tensor is None or len(call.arguments) != 1 + bool(dtype) or not context.value(tensor).tensors:
            return None
        if dtype and context.value(dtype).is_none:
            return None
        shared = "$tensor.numpy()" if context.value(tensor).is_tensor else "numpy.asarray($tensor)"
        template = f"{shared}.astype($dtype)" if dtype else f"{shared}.copy()"
        edit = context.edit.replace(call, template, tensor=tensor, dtype=dtype)
        return fixed("np.array of a tensor warns in NumPy 2.", edit)
