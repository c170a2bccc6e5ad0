"""What `convert` did, as lines of text or as data."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from migrate.checkpoints.conversion import Conversion
from migrate.words import count, some

_SHOWN = 8
"""Lines for each kind of alteration."""


def as_data(conversions: Sequence[Conversion]) -> dict[str, Any]:
    files = [
        {
            "source": str(each.source),
            "output": each.output and str(each.output),
            "format": each.format,
            "tensors": each.tensors,
            "alterations": [
                {"kind": verb, "what": what, "count": times} for (verb, what), times in _counted(each).items()
            ],
            "refused": list(each.refused),
            "problem": each.problem or None,
        }
        for each in conversions
    ]
    return {"version": 1, "conversions": files}


def _counted(conversion: Conversion) -> Counter[tuple[str, str]]:
    return Counter((each.verb, each.what) for each in conversion.alterations)


def lines(conversion: Conversion) -> Iterator[str]:
    if conversion.problem:
        yield f"{conversion.source}: {'failed' if conversion.failed else 'passed over'}: {conversion.problem}"
        return
    yield f"{conversion.source} ({conversion.format} format) -> {conversion.output}"
    counted = _counted(conversion)
    for verb in dict.fromkeys(verb for verb, _ in counted):
        rows = [what + f" ({times} times)" * (times > 1) for (each, what), times in counted.items() if each == verb]
        yield from (f"  {verb:8} {row}" for row in rows[:_SHOWN])
        if len(rows) > _SHOWN:
            yield f"  {verb:8} and {len(rows) - _SHOWN} more, which --format json lists"
    yield f"  Read back: {count(conversion.tensors, 'tensor')}, bit for bit the same."
    if conversion.refused:
        yield f"  A plain torch.load refuses {some(conversion.refused, 4)} in it."
        yield "  With the file in place, `torch-migrate check` says what its load needs; --state-dict needs nothing."
    elif conversion.output and conversion.output.suffix != ".safetensors":
        yield "  A plain torch.load opens it."
