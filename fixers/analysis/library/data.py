"""Data sets, loaders and image transforms."""

from typing import Any

from fixers.analysis.library import layers
from fixers.analysis.library.containers import known_items, new_dict, spread_keywords
from fixers.analysis.library.registry import Result, attribute_of, function, method, returns
from fixers.analysis.library.shapes import of_data
from fixers.analysis.library.tensors import tensors_in
from fixers.analysis.state import Invocation
from fixers.analysis.values import (
    FLOAT,
    FOREIGN,
    INT,
    LONG,
    NONE,
    NOTHING,
    TRUTH,
    UNKNOWN,
    Array,
    Atom,
    Container,
    Items,
    Object,
    Scalar,
    Stream,
    Tensor,
    Unknown,
    Value,
    as_value,
    constant,
    items,
    join_all,
    stream,
)

IMAGE = "PIL.Image.Image"
_COLLATED = as_value(Unknown(foreign=True, collated=True))
_GREY_SETS = ("MNIST", "USPS", "Omniglot", "SEMEION")
_COLOUR_SETS = ("CIFAR10", "CIFAR100", "SVHN", "STL10", "ImageFolder", "ImageNet", "LSUN", "CelebA")
_TRANSFORM_PARAMETERS = {
    "Compose": "transforms",
    "Normalize": "mean std",
    "Grayscale": "num_output_channels",
    "Lambda": "lambd",
}


def image(channels: int | None) -> Value:
    """A PIL image. Its number of channels is the object's `context`."""
    return as_value(Object(IMAGE, 0, channels))


function("open new fromarray merge blend", "PIL.Image")(returns(image(None)))
method("resize crop rotate transpose copy filter transform", IMAGE)(lambda owner, call: owner)
method("convert", IMAGE)(lambda owner, call: image({"RGB": 3, "L": 1, "1": 1, "P": 1}.get(call.const(0, "mode"))))
attribute_of("size", IMAGE)(returns(Items((INT, INT))))
attribute_of("width height", IMAGE)(returns(INT))


@function("torchvision.transforms.*")
def _transform(call: Invocation) -> Result:
    if ".functional." in call.name:
        return _transformed(call.name.rpartition(".")[2].title().replace("_", ""), call.arg(0) or UNKNOWN, call, None)
    made = call.new_object(call.name)
    for owner in made.atoms:
        layers.remember_arguments(owner, _TRANSFORM_PARAMETERS.get(call.name.rpartition(".")[2], "").split(), call)
    return made


@method("__call__", "torchvision.transforms.*")
def _apply_transform(owner: Any, call: Invocation) -> Result:
    layers.remember_inputs(owner, call)
    heap, value = call.frame.heap, call.arg(0) or UNKNOWN
    kind = getattr(owner, "name", "").rpartition(".")[2]
    if kind == "Lambda":
        return call.machine.call(heap.read(owner, "lambd"), call.with_args(value))
    if kind != "Compose":
        return _transformed(kind, value, call, heap.read(owner, "num_output_channels") or constant(1))
    steps = known_items(heap, heap.read(owner, "transforms"))
    for step in steps or ():
        value = call.machine.call(step.where(lambda atom: atom != owner), call.with_args(value))
    return FOREIGN if steps is None else value


def _transformed(kind: str, value: Value, call: Invocation, grey_channels: Value | None) -> Result:
    plain = False if call.frame.split else None
    channels = (
        value.common("context") if value.only(Object) else (value.shape or [None])[0] if value.is_tensor else None
    )
    if kind in ("Grayscale", "ToGrayscale"):
        channels = grey_channels.const if grey_channels else None
    if kind == "ToTensor" or value.is_tensor and kind not in ("ToPILImage", "ToPilImage"):
        shape = (
            (channels, None, None)
            if kind == "ToTensor" or value.rank == 3
            else value.shape and (None,) * len(value.shape)
        )
        return Tensor(FLOAT, shape, plain, grad=False, device="cpu")
    if kind == "Normalize":
        return Tensor(FLOAT, variable=plain, grad=False)
    if kind in ("FiveCrop", "TenCrop"):
        return FOREIGN
    only_images = call.frame.before("tensor-transforms-added")
    return image(channels) if only_images or value.only(Object) or kind.upper() == "TOPILIMAGE" else FOREIGN


@function("torchvision.datasets.*")
def _image_set(call: Invocation) -> Result:
    if not call.name.endswith(_GREY_SETS + _COLOUR_SETS):
        return call.new_object(call.name) if call.name.rpartition(".")[2][0].isupper() else FOREIGN
    sample = image(1 if call.name.endswith(_GREY_SETS) else 3)
    transform = call.arg(1 if call.name.endswith("ImageFolder") else 2, "transform")
    if transform is not None and not transform.is_none:
        sample = call.machine.call(transform, call.with_args(sample))
    label = FOREIGN if "target_transform" in call.keywords or call.name.endswith("CelebA") else INT
    return call.new_object(call.name, **{"<sample>": items((Value(sample.atoms), label))})


@function("torch.utils.data.TensorDataset")
def _tensor_set(call: Invocation) -> Result:
    rows = [
        join_all(as_value(t._replace(shape=t.shape and t.shape[1:], zero_dim=False)) for t in tensors_in(value))
        for value in call.values
    ]
    return call.new_object(call.name, **{"<sample>": FOREIGN if call.open else items(rows)})


@function("torch.utils.data.Subset")
def _subset(call: Invocation) -> Result:
    return call.new_object(call.name, **{"<sample>": _sample(call.arg(0, "dataset") or UNKNOWN, call)})


@method("__getitem__ __iter__", "torchvision.datasets.* torch.utils.data.*")
def _item(owner: Any, call: Invocation) -> Result:
    return call.frame.heap.read(owner, "<sample>") or FOREIGN


def _sample(dataset: Value, call: Invocation) -> Value:
    return call.machine.subscript(call.frame, dataset, INT, call.node)


@function("torch.utils.data.DataLoader")
def _loader(call: Invocation) -> Result:
    made = {"dataset": call.arg(0, "dataset") or UNKNOWN, "collate_fn": call.arg(6, "collate_fn") or NONE}
    if call.open or NOTHING in (call.arg(1, "batch_size") or INT).atoms:
        made["<perhaps uncollated>"] = TRUTH
    return call.new_object(call.name, **made)


@method("__iter__", "torch.utils.data.DataLoader")
def _batches(owner: Any, call: Invocation) -> Result:
    heap = call.frame.heap
    sample, collate = _sample(heap.read(owner, "dataset") or UNKNOWN, call), heap.read(owner, "collate_fn")
    if not collate or collate.is_none:
        return _collated(sample, call, FOREIGN if heap.read(owner, "<perhaps uncollated>") else _COLLATED)
    return call.machine.call(collate, call.with_args(stream(sample, "tuple")))


def _collated(sample: Value, call: Invocation, otherwise: Value, depth: int = 0) -> Value:
    def batch(atom: Any) -> Atom | Value:
        one = as_value(atom)
        if type(atom) in (Tensor, Array) or one.is_number:
            dtype, shape = of_data(call, one)
            dtype = LONG if one.is_scalar("bool") and call.frame.before("collate-bools-bytes") else dtype
            plain = False if call.frame.split else None
            return Tensor(dtype, None if shape is None else (None, *shape), plain, grad=False, device="cpu")
        if type(atom) is Scalar:
            return Stream(one, "tuple")
        if depth < 2 and (parts := known_items(call.frame.heap, one)) is not None:
            return items(_collated(part, call, otherwise, depth + 1) for part in parts)
        if depth < 2 and type(atom) is Container and (named := spread_keywords(call.frame.heap, one)):
            collated = {name: _collated(part, call, otherwise, depth + 1) for name, part in named.items()}
            return new_dict(call.frame, (call.node.site, "batch", depth), collated)
        return otherwise

    return sample.map(batch)


attribute_of("batch_size num_workers", "torch.utils.data.DataLoader")(returns(INT))
