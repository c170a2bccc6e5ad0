"""What the old solvers, factorisations and Fourier transforms return."""

from fixers.analysis.library.registry import Result, tensor_op
from fixers.analysis.library.shapes import blurred
from fixers.analysis.library.tensors import shaped
from fixers.analysis.state import Invocation
from fixers.analysis.values import FLOAT, Shape, Tensor, Value, as_value, items


def _real(call: Invocation, tensor: Tensor, shape: Shape | None) -> Value:
    return as_value(shaped(call.frame, tensor, shape, dtype=FLOAT))


@tensor_op("gesv gels trtrs triangular_solve qr eig")
def _two_matrices(tensor: Tensor, call: Invocation) -> Result:
    shape = (None, None) if tensor.rank == 1 or call.frame.split else blurred(tensor.shape)
    if call.args and call.args[0].tensors and call.args[0].rank != 2:
        shape = None  # batches broadcast
    return items([_real(call, tensor, shape)] * 2)


@tensor_op("symeig")
def _spectrum(tensor: Tensor, call: Invocation) -> Result:
    shape = tensor.shape or ((None, None) if call.frame.before("batched-symeig-added") else None)
    return items([_real(call, tensor, shape and shape[:-1]), _real(call, tensor, shape)])


@tensor_op("potrf potri potrs cholesky")
def _matrix(tensor: Tensor, call: Invocation) -> Result:
    return _real(call, tensor, (*tensor.shape, 1) if tensor.shape and tensor.rank == 1 else tensor.shape)


tensor_op("rfft")(lambda tensor, call: _real(call, tensor, blurred(tensor.shape, 1)))
tensor_op("irfft")(lambda tensor, call: _real(call, tensor, blurred(tensor.shape, -1)))
