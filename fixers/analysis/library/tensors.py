"""What all tensor operations share: how results inherit from operands, and what rank 0 used to be."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from fixers.analysis.hints import as_tensor, dtype_class
from fixers.analysis.state import Frame, Invocation
from fixers.analysis.values import (
    FLOAT,
    INHERITED,
    INTEGRAL,
    NOTHING,
    Atom,
    Items,
    Object,
    Ref,
    Scalar,
    Shape,
    Stream,
    Tensor,
    Unknown,
    Value,
    agreed,
    as_value,
    join,
    parts_of,
)


def any_of(flags: Iterable[bool | None]) -> bool | None:
    seen = set(flags)
    return True if True in seen else None if None in seen else False


def requires_grad(value: Value) -> bool | None:
    return _requires_grad(value.atoms)


@lru_cache(maxsize=20_000)
def _requires_grad(atoms: frozenset[Atom]) -> bool | None:
    flags = {
        atom.grad
        if type(atom) is Tensor
        else (False if atom.foreign else None)
        if type(atom) is Unknown
        else any_of(map(requires_grad, parts_of(atom)))
        for atom in atoms
        if atom != NOTHING
    }
    return agreed(flags) if flags else False


def variable_kind(values: Iterable[Value]) -> bool | None:
    """In 0.3 the two kinds never mixed, so one operand tells the kind of all."""
    telling = (value for value in values if value.is_tensor and not any(t.may_be_number for t in value.tensors))
    return agreed(kind for value in telling if (kind := value.common("variable")) is not None)


def derived(result: Atom | Value, operands: Iterable[Value], grad: bool = False) -> Value:
    """Give the tensors of a result what they inherit from the operands. `grad` is for layers with parameters."""
    return _derived(as_value(result).atoms, grad, *[value.atoms for value in operands])


@lru_cache(maxsize=20_000)
def _derived(atoms: frozenset[Atom], grad: bool, *operands: frozenset[Atom]) -> Value:
    volatile = any_of([Value(each).volatile for each in operands])
    return _inheriting(atoms, volatile, grad or any_of(map(_requires_grad, operands)))


@lru_cache(maxsize=20_000)
def _inheriting(atoms: frozenset[Atom], volatile: bool | None, tracked: bool | None) -> Value:
    def inherit(atom: Any) -> Atom:
        if type(atom) is Tensor:
            return atom._replace(volatile=volatile, grad=False if atom.dtype in INTEGRAL else tracked)
        if type(atom) is Unknown:
            return atom._replace(volatile=volatile)
        if type(atom) is Items:
            return atom._replace(items=tuple(within(part) if part.tensors else part for part in atom.items))
        return atom._replace(element=within(atom.element)) if type(atom) is Stream else atom

    def within(part: Value) -> Value:
        return Value(part.map(inherit).atoms, part.sources)

    return Value(atoms).map(inherit)


def tensors_in(value: Value | None) -> list[Tensor]:
    """The value as a tensor operand: what is unknown is some tensor."""
    atoms = value.ordered if value else ()
    found = [as_tensor(atom) if type(atom) is Unknown else atom for atom in atoms if type(atom) in (Tensor, Unknown)]
    return found or [Tensor()]  # type: ignore[return-value]


def computed(tensor: Tensor, **changes: Any) -> Tensor:
    """A new tensor of the same shape. It used to be contiguous, and today keeps its operand's strides."""
    return tensor._replace(layout=min(tensor.layout, INHERITED), **changes)


def shaped(frame: Frame, tensor: Tensor, shape: Shape | None, **changes: Any) -> Tensor:
    """With another shape. In 0.3, where the rank would drop to 0, the shape stayed (1,)."""
    collapsed = frame.split and shape == ()
    changes.setdefault("layout", 0)
    return tensor._replace(shape=(1,) if collapsed else shape, zero_dim=collapsed, **changes)


def element(frame: Frame, tensor: Tensor, dtype: str | None) -> Value:
    """One element or a full reduction. In 0.3, of a plain Tensor, that was a Python number."""
    made = shaped(frame, tensor, (), dtype=dtype)
    if not frame.split or tensor.variable:
        return as_value(made)
    kinds = ["float"] if dtype == FLOAT else ["int"] if dtype else ["int", "float"]
    number = Value(frozenset(Scalar(kind, boxed=True) for kind in kinds))
    return number if tensor.variable is False else join(number, as_value(made._replace(variable=True)))


def named_dtype(value: Value | None) -> str | None:
    """The dtype that `torch.long`, `np.float32`, `float`, `torch.LongTensor` or `'uint8'` names."""

    def of(atom: Any) -> str | None:
        if type(atom) is Ref or type(atom) is Object:
            return dtype_class(atom.name)
        return dtype_class(atom.const) if type(atom) is Scalar and isinstance(atom.const, str) else None

    return agreed(of(atom) for atom in value.atoms) if value else None


def dtype_value(dtype: str | None) -> Value:
    return as_value(Object(f"torch.dtype.{dtype}", 0))


def named_device(value: Value | None) -> str | None:
    def of(atom: Any) -> str | None:
        text = atom.name if type(atom) in (Ref, Object) else atom.const if type(atom) is Scalar else None
        if not isinstance(text, str):
            return None
        return "cuda" if "cuda" in text else "cpu" if text.endswith(("cpu", "Tensor")) else None

    return agreed(of(atom) for atom in value.atoms) if value else None


def fresh(call: Invocation, dtype: str | None, shape: Shape | None, device: str | None = "cpu") -> Tensor:
    """A factory's result, with its `dtype=`, `device=` and `requires_grad=` applied."""
    keywords = call.keywords
    if "out" in keywords:
        dtype, device = keywords["out"].dtype, keywords["out"].common("device")
    return Tensor(
        named_dtype(keywords["dtype"]) if "dtype" in keywords else dtype,
        shape,
        variable=False if call.frame.split else None,
        grad=call.const(None, "requires_grad", False) if "requires_grad" in keywords else False,
        device=named_device(keywords["device"]) if "device" in keywords else device,
    )
