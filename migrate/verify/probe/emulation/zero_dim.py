"""Numbers of torch 0.3 that remember that they are 0-dim tensors today."""

from typing import Any


class Float(float):
    """In 0.3, a number that is a 0-dim tensor today."""

    def __reduce__(self) -> tuple[Any, ...]:
        return float, (float(self),)


class Int(int):
    def __reduce__(self) -> tuple[Any, ...]:
        return int, (int(self),)

    def __repr__(self) -> str:
        return int.__repr__(self)


def as_zero_dim(number: Any) -> Any:
    return Float(number) if type(number) is float else Int(number) if type(number) is int else number
