"""What torch.nn's layers and functions return. A layer's model is its function's, given its stored arguments."""

import re
from collections.abc import Callable
from typing import Any

from fixers.analysis.library.containers import known_items
from fixers.analysis.library.registry import Result, function, method
from fixers.analysis.library.shapes import blurred, resized, size_of
from fixers.analysis.library.tensors import computed, derived, shaped, tensors_in
from fixers.analysis.state import Invocation
from fixers.analysis.values import (
    FLOAT,
    INT,
    LONG,
    UNKNOWN,
    Object,
    Shape,
    Tensor,
    Value,
    as_value,
    constant,
    items,
    join,
    join_all,
    stream,
)

Settings = Callable[[str], Value]
Model = Callable[[Tensor, Settings, Invocation], Result]

SIGNATURES: dict[str, list[str]] = {}
"""The leading parameters of each modelled layer's constructor."""
KEEPS_SHAPE: set[str] = set()
_MODELS: dict[str, Model] = {}
_DEFAULTS = {"padding": 0, "dilation": 1, "batch_first": False, "bidirectional": False, "ceil_mode": False}
_DEFAULTS |= {"num_layers": 1, "start_dim": 1, "reduce": True, "reduction": "mean", "keepdim": False}  # type: ignore[dict-item]


def layer(
    classes: str, functions: str = "", parameters: str = "", learns: bool = False, skip: int = 1
) -> Callable[[Model], Model]:
    """Register a model. A function takes the same parameters after `skip` tensors. `#` stands for 1d, 2d and 3d."""

    def expand(names: str) -> list[str]:
        return [name.replace("#", f"{k}d") for name in names.split() for k in ((1, 2, 3) if "#" in name else (0,))]

    def register(model: Model) -> Model:
        names = parameters.split()
        for name in expand(classes):
            SIGNATURES[f"torch.nn.{name}"], _MODELS[f"torch.nn.{name}"] = names, model
            function(f"torch.nn.{name}")(construct)
            method("__call__ forward", f"torch.nn.{name}")(_caller(f"torch.nn.{name}", model, learns))
        for name in expand(functions):
            function(f"torch.nn.functional.{name}")(_functional(model, names, skip))
        return model

    return register


def construct(call: Invocation) -> Value:
    made = call.new_object(call.name)
    for atom in made.atoms:
        remember_arguments(atom, SIGNATURES.get(call.name, []), call)
    return made


def remember_arguments(owner: Any, names: list[str], call: Invocation) -> None:
    for name, value in [*zip(names, call.args), *call.keywords.items()]:
        call.frame.heap.write(owner, name, value)
    if call.open:
        call.frame.heap.write(owner, "<open>", UNKNOWN)


def remember_inputs(owner: Any, call: Invocation) -> None:
    for position, value in enumerate(call.args):
        call.frame.heap.write(owner, f"<input {position}>", value)


def _default(name: str, doubtful: object) -> Value:
    return UNKNOWN if doubtful else constant(_DEFAULTS.get(name))


def _caller(name: str, model: Model, learns: bool) -> Callable[[Any, Invocation], Result]:
    def call_layer(owner: Any, call: Invocation) -> Result:
        heap = call.frame.heap
        remember_inputs(owner, call)
        call = Invocation(call.frame, call.node, call.args, call.keywords, call.open, name)
        return _run(model, lambda key: heap.read(owner, key) or _default(key, heap.read(owner, "<open>")), call, learns)

    return call_layer


def _functional(model: Model, names: list[str], skip: int) -> Callable[[Invocation], Result]:
    def call_function(call: Invocation) -> Result:
        def setting(key: str) -> Value:
            return call.arg(names.index(key) + skip if key in names else None, key) or _default(key, call.open)

        return _run(model, setting, call, False)

    return call_function


def _run(model: Model, setting: Settings, call: Invocation, learns: bool) -> Value:
    given = call.arg(0, "input") or UNKNOWN
    variable = True if call.frame.split else None
    call.frame.hints.tensor(given if model is not _recurrent else None, variable=variable)
    results = (model(tensor._replace(variable=variable), setting, call) for tensor in tensors_in(given))
    return derived(join_all(map(as_value, results)), call.values, learns)


def _expect(tensor: Tensor, call: Invocation, rank: int) -> Shape:
    """The input's shape, for a layer that takes just this rank."""
    call.frame.hints.tensor(call.arg(0, "input"), rank=rank, dtype=FLOAT)
    return tensor.shape if tensor.shape is not None and tensor.rank == rank else (None,) * rank


def _spatial(call: Invocation) -> int:
    return int(call.name[-2])


def _per_axis(call: Invocation, value: Value, count: int) -> list[int | None]:
    parts = known_items(call.frame.heap, value) or [value] * count
    for part in parts:
        call.frame.hints.integer(part if part is not value else None)
    return [size_of(part) for part in parts] if len(parts) == count else [None] * count


def _slid(call: Invocation, setting: Settings, sizes: Shape, stride: Value) -> list[int | None]:
    columns = [
        _per_axis(call, value, len(sizes))
        for value in (setting("kernel_size"), stride, setting("padding"), setting("dilation"))
    ]
    rows: list[Any] = list(zip(sizes, *columns))
    if setting("ceil_mode").const is not False:
        return [None] * len(sizes)
    return [
        None if None in row or not row[2] else (row[0] + 2 * row[3] - row[4] * (row[1] - 1) - 1) // row[2] + 1
        for row in rows
    ]


_SAME_LAYERS = (
    "ReLU ReLU6 LeakyReLU PReLU RReLU ELU SELU CELU GELU SiLU Mish Sigmoid LogSigmoid Tanh Hardtanh Hardswish Softplus "
    "Softsign Softshrink Hardshrink Tanhshrink Threshold Identity AlphaDropout Dropout Dropout# Softmax2d"
)
_SAME_FUNCTIONS = (
    "relu relu_ relu6 leaky_relu leaky_relu_ prelu rrelu elu selu celu gelu silu sigmoid logsigmoid tanh hardtanh "
    "softplus softsign threshold alpha_dropout dropout dropout# normalize batch_norm instance_norm layer_norm "
    "group_norm local_response_norm gumbel_softmax"
)


@layer("Dropout Dropout#", "", "p inplace")
@layer("ReLU", "", "inplace")
@layer(_SAME_LAYERS, _SAME_FUNCTIONS, "p")
@layer("Softmax LogSoftmax Softmin", "softmax log_softmax softmin", "dim")
@layer("BatchNorm# InstanceNorm# LayerNorm GroupNorm LocalResponseNorm SyncBatchNorm", "", "num_features", learns=True)
def _elementwise(tensor: Tensor, setting: Settings, call: Invocation) -> Result:
    return computed(tensor, dtype=FLOAT if tensor.dtype in (None, FLOAT) else None)


KEEPS_SHAPE.update(name for name, model in _MODELS.items() if model is _elementwise)


@layer("Linear", "", "in_features out_features", learns=True)
def _linear(tensor: Tensor, setting: Settings, call: Invocation) -> Result:
    call.frame.hints.tensor(call.arg(0, "input"), dtype=FLOAT)
    return shaped(call.frame, tensor, resized(tensor.shape, -1, size_of(setting("out_features"))), dtype=FLOAT)


@layer("", "linear", "weight")
def _linear_function(tensor: Tensor, setting: Settings, call: Invocation) -> Result:
    return shaped(call.frame, tensor, resized(tensor.shape, -1, (setting("weight").shape or [None])[0]), dtype=FLOAT)


@layer("Conv#", "", "in_channels out_channels kernel_size stride padding dilation", learns=True)
def _convolution(tensor: Tensor, setting: Settings, call: Invocation) -> Result:
    shape = _expect(tensor, call, _spatial(call) + 2) if (tensor.rank or 0) != 4 else tensor.shape or ()
    stride = constant(1) if setting("stride").is_none else setting("stride")
    sizes = _slid(call, setting, shape[2:], stride)
    return computed(tensor, dtype=FLOAT, shape=(shape[0], size_of(setting("out_channels")), *sizes))


@layer("ConvTranspose#", "conv# conv_transpose#", "in_channels out_channels kernel_size stride padding", learns=True)
def _other_convolution(tensor: Tensor, setting: Settings, call: Invocation) -> Result:
    shape = _expect(tensor, call, _spatial(call) + 2)
    channels = None if "functional" in call.name else size_of(setting("out_channels"))
    return computed(tensor, dtype=FLOAT, shape=(shape[0], channels, *[None] * _spatial(call)))


@layer("MaxPool#", "max_pool#", "kernel_size stride padding dilation")
@layer("AvgPool#", "avg_pool#", "kernel_size stride padding ceil_mode")
@layer("AdaptiveAvgPool# AdaptiveMaxPool#", "adaptive_avg_pool# adaptive_max_pool#", "output_size return_indices")
def _pool(tensor: Tensor, setting: Settings, call: Invocation) -> Result:
    count = _spatial(call)
    shape = tensor.shape if tensor.shape and len(tensor.shape) >= count else (None,) * (count + 2)
    if "adaptive" in call.name.lower():
        sizes = _per_axis(call, setting("output_size"), count)
    else:
        sizes = _slid(call, setting, shape[-count:], setting("kernel_size" if setting("stride").is_none else "stride"))
    made = as_value(computed(tensor, dtype=FLOAT, shape=(*shape[:-count], *sizes)))
    return items((made, made.map(lambda t: t._replace(dtype=LONG)))) if setting("return_indices").const else made


@layer(
    "Upsample UpsamplingNearest2d UpsamplingBilinear2d",
    "interpolate upsample upsample_nearest upsample_bilinear grid_sample",
    "size scale_factor mode",
)
def _resampled(tensor: Tensor, setting: Settings, call: Invocation) -> Result:
    shape = tensor.shape and (*tensor.shape[:2], *[None] * len(tensor.shape[2:]))
    return computed(tensor, dtype=FLOAT, shape=shape)


@layer(
    "PixelShuffle GLU MaxUnpool# ReflectionPad# ReplicationPad# ConstantPad# ZeroPad2d",
    "pixel_shuffle pad glu max_unpool#",
)
def _same_rank(tensor: Tensor, setting: Settings, call: Invocation) -> Result:
    return shaped(call.frame, tensor, blurred(tensor.shape))


layer("", "affine_grid")(lambda tensor, setting, call: shaped(call.frame, tensor, (None, None, None, 2)))


@layer("Flatten", "", "start_dim end_dim")
def _flatten(tensor: Tensor, setting: Settings, call: Invocation) -> Result:
    usual = setting("start_dim").const == 1 and setting("end_dim").is_none
    return shaped(call.frame, tensor, (None, None) if usual else None)


@layer("Embedding", "embedding", "num_embeddings embedding_dim", learns=True)
def _embedding(tensor: Tensor, setting: Settings, call: Invocation) -> Result:
    call.frame.hints.tensor(call.arg(0, "input"), dtype=LONG)
    width = None if "functional" in call.name else size_of(setting("embedding_dim"))
    return shaped(call.frame, tensor, None if tensor.shape is None else (*tensor.shape, width), dtype=FLOAT)


@layer("RNN GRU LSTM", "", "input_size hidden_size num_layers bias batch_first dropout bidirectional", learns=True)
def _recurrent(tensor: Tensor, setting: Settings, call: Invocation) -> Result:
    given = call.arg(0, "input") or UNKNOWN
    hidden, both = size_of(setting("hidden_size")), setting("bidirectional").const
    lead = tensor.shape[:2] if tensor.shape and tensor.rank == 3 else (None, None)
    if tensor.rank == 2 and not call.frame.before("unbatched-input"):  # a sequence without a batch
        lead = (None,)
    state = as_value(shaped(call.frame, tensor, (*[None] * len(lead), hidden), dtype=FLOAT))
    width = hidden * (1 + both) if hidden and both is not None else None
    output = as_value(shaped(call.frame, tensor, (*lead, width), dtype=FLOAT))
    if packed := given.where(lambda atom: type(atom) is Object):
        output = join(output, packed) if given.tensors else packed
    return items((output, items((state, state)) if call.name.endswith("LSTM") else state))


@layer("RNNCell GRUCell LSTMCell", "", "input_size hidden_size", learns=True)
def _cell(tensor: Tensor, setting: Settings, call: Invocation) -> Result:
    state = as_value(
        shaped(call.frame, tensor, (_expect(tensor, call, 2)[0], size_of(setting("hidden_size"))), dtype=FLOAT)
    )
    return items((state, state)) if call.name.endswith("LSTMCell") else state


@layer("PairwiseDistance", "pairwise_distance", "p eps keepdim", skip=2)
def _distance(tensor: Tensor, setting: Settings, call: Invocation) -> Result:
    column = call.frame.split or setting("keepdim").const
    if tensor.shape is not None and len(tensor.shape) != 2:
        return shaped(call.frame, tensor, blurred(tensor.shape, 0 if column else -1), dtype=FLOAT)
    return shaped(call.frame, tensor, ((tensor.shape or [None])[0], *[1] * bool(column)), dtype=FLOAT)


@layer("CosineSimilarity", "cosine_similarity", "dim", skip=2)
def _similarity(tensor: Tensor, setting: Settings, call: Invocation) -> Result:
    return shaped(call.frame, tensor, blurred(tensor.shape, -1), dtype=FLOAT)


LOSSES = {
    "L1Loss MSELoss SmoothL1Loss KLDivLoss SoftMarginLoss MultiLabelMarginLoss": (
        "l1_loss mse_loss smooth_l1_loss kl_div soft_margin_loss multilabel_margin_loss",
        "size_average reduce reduction",
    ),
    "NLLLoss NLLLoss2d CrossEntropyLoss": (
        "nll_loss cross_entropy",
        "weight size_average ignore_index reduce reduction",
    ),
    "BCELoss BCEWithLogitsLoss MultiLabelSoftMarginLoss": (
        "binary_cross_entropy binary_cross_entropy_with_logits multilabel_soft_margin_loss",
        "weight size_average reduce reduction",
    ),
    "HingeEmbeddingLoss MarginRankingLoss CosineEmbeddingLoss": (
        "hinge_embedding_loss margin_ranking_loss cosine_embedding_loss",
        "margin size_average reduce reduction",
    ),
    "MultiMarginLoss": ("multi_margin_loss", "p margin weight size_average reduce reduction"),
    "PoissonNLLLoss": ("poisson_nll_loss", "log_input full size_average eps reduce reduction"),
    "TripletMarginLoss": ("triplet_margin_loss", "margin p eps swap size_average reduce reduction"),
}
"""Loss classes, their functions, and the parameters that follow a function's tensors."""
THREE_TENSOR_LOSSES = ("margin_ranking_loss", "cosine_embedding_loss", "triplet_margin_loss")


def _loss(tensor: Tensor, setting: Settings, call: Invocation) -> Result:
    target = call.arg(1, "target") or UNKNOWN
    classes = call.name.endswith(("NLLLoss", "NLLLoss2d", "CrossEntropyLoss", ".nll_loss", ".cross_entropy"))
    classes = classes and "Poisson" not in call.name
    call.frame.hints.tensor(target, variable=True if call.frame.split else None, dtype=LONG if classes else None)
    if classes and target.rank:
        call.frame.hints.tensor(call.arg(0, "input"), rank=target.rank + 1)
    flags = setting("reduce").const, setting("reduction").const
    whole = as_value(shaped(call.frame, tensor, (), dtype=FLOAT))
    per_sample = re.search(r"(?i)multi_?(label|margin)|cosine|triplet", call.name)
    shape = resized(tensor.shape, 1 if classes and tensor.rank != 1 else -1) if classes or per_sample else tensor.shape
    each = as_value(shaped(call.frame, tensor, target.shape if shape is None and classes else shape, dtype=FLOAT))
    if flags[0] is False or flags[1] == "none":
        return each
    return join(whole, each) if None in flags and not call.open else whole


for _classes, (_functions, _parameters) in LOSSES.items():
    layer(_classes, "", _parameters)(_loss)
    for _name in _functions.split():
        layer("", _name, _parameters, skip=2 + (_name in THREE_TENSOR_LOSSES))(_loss)


@function("pack_padded_sequence pack_sequence PackedSequence", "torch.nn.utils.rnn")
def _pack(call: Invocation) -> Result:
    data = derived(Tensor(FLOAT, variable=True if call.frame.split else None), call.args[:1])
    return call.new_object("torch.nn.utils.rnn.PackedSequence", data=data, batch_sizes=_counts(call))


@function("torch.nn.utils.rnn.pad_sequence")
def _pad_rows(call: Invocation) -> Result:
    rows = call.elements(call.arg(0, "sequences") or UNKNOWN)
    padded = (row._replace(shape=row.shape and (None, None, *row.shape[1:]), layout=0) for row in tensors_in(rows))
    return derived(join_all(map(as_value, padded)), [rows])


@function("torch.nn.utils.rnn.pad_packed_sequence")
def _pad(call: Invocation) -> Result:
    held = (call.arg(0, "sequence") or UNKNOWN).map(lambda atom: call.frame.heap.read(atom, "data") or UNKNOWN)
    padded = derived(Tensor(FLOAT, None, True if call.frame.split else None), [held], grad=True)
    return items((padded, _counts(call)))


def _counts(call: Invocation) -> Value:
    """Lengths and batch sizes were lists in 0.3."""
    return stream(INT, "tuple") if call.frame.split else as_value(Tensor(LONG, (None,), grad=False, device="cpu"))


@layer("TransformerEncoder TransformerEncoderLayer TransformerDecoder TransformerDecoderLayer", learns=True)
def _transformed(tensor: Tensor, setting: Settings, call: Invocation) -> Result:
    return computed(tensor, dtype=FLOAT)


@layer("MultiheadAttention", learns=True)
def _attended(tensor: Tensor, setting: Settings, call: Invocation) -> Result:
    weights = shaped(call.frame, tensor, blurred(tensor.shape) or (None, None, None), dtype=FLOAT)
    return items((as_value(computed(tensor, dtype=FLOAT)), as_value(weights)))


function("torch.nn.Transformer")(construct)
