from fixers.bases.table import Advice, Expression, Inline, Move, Row, TableRule
from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_MOVED = {
    "_utils._accumulate": "itertools.accumulate",
    "utils.data.dataset._accumulate": "itertools.accumulate",
    "nn._VF": "torch._VF",
    "tensor.Tensor": "torch.Tensor",
    "tensor._TensorBase": "torch.Tensor",
    "nn.modules.linear._LinearWithBias": "torch.nn.modules.linear.NonDynamicallyQuantizableLinear",
    "nn.modules.normalization._BatchNorm": "torch.nn.modules.batchnorm._BatchNorm",
    "onnx.symbolic": "torch.onnx.symbolic_opset9",
    "jit.get_trace_graph": "torch.jit._get_trace_graph",
    "distributed.deprecated": "torch.distributed",
    "distributed.reduce_op": "torch.distributed.ReduceOp",
    "utils.data.dataloader.pin_memory_batch": "torch.utils.data._utils.pin_memory.pin_memory",
    "utils.data._utils.pin_memory.pin_memory_batch": "torch.utils.data._utils.pin_memory.pin_memory",
    "utils.model_zoo._download_url_to_file": "torch.hub.download_url_to_file",
    "utils.model_zoo.HASH_REGEX": "torch.hub.HASH_REGEX",
    "utils.model_zoo.urlparse": "urllib.parse.urlparse",
    "hub._download_url_to_file": "torch.hub.download_url_to_file",
    "set_deterministic": "torch.use_deterministic_algorithms",
    "is_deterministic": "torch.are_deterministic_algorithms_enabled",
    "btriunpack": "torch.lu_unpack",
    "cuda.memory_cached": "torch.cuda.memory_reserved",
    "cuda.max_memory_cached": "torch.cuda.max_memory_reserved",
}
_TO_MODULES = "Rebuild the network from torch.nn modules, and convert its weights once on torch 0.4."
_TO_FUNCTIONAL = "Call the matching function of torch.nn.functional, and let autograd derive the backward pass."
_PER_PROCESS = "Run one process per GPU, and call torch.distributed.{} on that process's tensor."
_ADVICE = {
    "legacy": _TO_MODULES,
    "utils.serialization.load_lua": "Load the file once on torch 0.4, and save its tensors with torch.save.",
    "utils.serialization.read_lua_file": "Load the file once on torch 0.4, and save its tensors with torch.save.",
    "utils.ffi": "Port the C extension to the C++ API, and build it with torch.utils.cpp_extension.",
    "utils.trainer": "Write the training loop out.",
    "_thnn": _TO_FUNCTIONAL,
    "nn._functions": _TO_FUNCTIONAL,
    "nn.backends": _TO_FUNCTIONAL,
    "nn.functional._pointwise_loss": "Compute the loss element by element, then take its mean or sum.",
    "nn.grad._grad_input_padding": "Use torch.nn.grad.conv2d_input, which works the padding out itself.",
    "onnx.set_training": "Call model.train(mode) before the block, and restore the mode after it.",
    "distributed.all_reduce_multigpu": _PER_PROCESS.format("all_reduce"),
    "distributed.broadcast_multigpu": _PER_PROCESS.format("broadcast"),
    "distributed.all_gather_multigpu": _PER_PROCESS.format("all_gather"),
    "utils.data.dataloader._worker_loop": "Pass worker_init_fn or collate_fn to DataLoader instead of your own loop.",
    "utils.data.dataloader.numpy_type_map": "Convert NumPy values with torch.as_tensor.",
    "utils.data.BufferedShuffleDataset": "Shuffle through a buffer in your IterableDataset's __iter__.",
    "testing.get_all_dtypes": "List the dtypes that the test needs.",
    "testing.make_non_contiguous": "Use torch.testing.make_tensor(..., noncontiguous=True).",
    "pstrf": "torch has no pivoted Cholesky factorisation; use scipy.linalg.lapack.dpstrf.",
}
_MARKERS = tuple(f"torch._jit_internal.weak_{kind}" for kind in ("module", "script", "script_method"))


class RemovedTorchNames(TableRule):
    """Replace names that torch moved or removed, or say what to do where nothing replaces them.

    Most were private. Code built on the Lua-era packages, THNN or the C extension API has to be rewritten by hand.
    """

    name = "removed-torch-names"
    before = "torch.set_deterministic(True)"
    after = "torch.use_deterministic_algorithms(True)"
    rows = {
        **{f"torch.{old}": Move(new) for old, new in _MOVED.items()},
        **{f"torch.{old}": Advice(text) for old, text in _ADVICE.items()},
        **dict.fromkeys(_MARKERS, Inline("marked", "$marked")),
        "torch.has_cuda": Expression("torch.backends.cuda.is_built()"),
        "torch.has_cudnn": Expression("torch.backends.cudnn.is_available()"),
        "torch.distributions.utils._finfo": Inline("tensor", "torch.finfo($tensor.dtype)"),
        "torch.nn.functional._smooth_l1_loss": Inline(
            "input target", "torch.nn.functional.smooth_l1_loss($input, $target, reduction='none')"
        ),
        "torch.utils.data.dataloader._DataLoaderIter": Inline("loader", "iter($loader)"),
        "torch.utils.data.dataloader.DataLoaderIter": Inline("loader", "iter($loader)"),
        "torch.utils.data.DataLoaderIter": Inline("loader", "iter($loader)"),
        "torch.utils.data.dataloader._use_shared_memory": Expression("torch.utils.data.get_worker_info() is not None"),
    }

    def use(self, node: Node, name: str, row: Row, context: Context) -> Outcome:
        parent, file = node.parent, node.file
        if name in _MARKERS and isinstance(parent, n.FunctionDef | n.ClassDef):
            start, below = file.text.rindex("@", 0, node.start), file.next_line_start(node.end)
            dropped = context.edit.splice(node, start, below + len(file.indent_at(below)), "")
            return fixed("Drop the decorator, which TorchScript no longer needs.", dropped)
        return super().use(node, name, row, context)
