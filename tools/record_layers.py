"""Record the attributes that today's layers and optimizers have, for `convert`: python -m tools.record_layers"""

import inspect
import json
import warnings
from collections.abc import Iterator
from typing import Any

import torch
from torch import nn, optim

from migrate.checkpoints.modules import RECORDED

_ARGUMENTS = [(), (1,), (1, 1), (1, 1, 1), (1, 1, 2)]
"""Each is scaled by two factors. What differs between the two layers is no default."""


def _is_plain(value: Any) -> bool:
    return value is None or type(value) in (bool, int, float, str)


def _twins(kind: Any) -> Iterator[nn.Module]:
    for sizes in _ARGUMENTS:
        try:
            if kind in (nn.TransformerEncoder, nn.TransformerDecoder):
                yield from (kind(getattr(nn, f"{kind.__name__}Layer")(size, 2), size) for size in (2, 4))
            else:
                yield from [kind(*(size * factor for size in sizes)) for factor in (2, 4)]
            return
        except Exception:
            continue


def _layer(one: nn.Module, other: nn.Module) -> dict[str, Any]:
    state = one.__getstate__()
    own = [name for name in state if name not in vars(nn.Module())]
    defaults = {name: state[name] for name in own if _is_plain(state[name]) and state[name] == vars(other)[name]}
    return {"defaults": defaults, "restores": [name for name in own if _restores(one, name)]}


def _restores(layer: nn.Module, name: str) -> bool:
    """Whether torch itself makes up for this attribute when it loads a layer without it."""
    twin = object.__new__(type(layer))
    try:
        twin.__setstate__({key: value for key, value in layer.__getstate__().items() if key != name})
    except (AttributeError, KeyError):
        return False
    return hasattr(twin, name)


def _optimizer(kind: Any) -> dict[str, Any]:
    parameter = nn.Parameter(torch.ones(1, 1))
    parameter.grad = torch.ones(1, 1).to_sparse() if kind is optim.SparseAdam else torch.ones(1, 1)
    optimizer = kind([parameter])
    optimizer.step(lambda: 0.0)
    counts = [name for name, value in optimizer.state[parameter].items() if torch.is_tensor(value) and not value.dim()]
    options = optimizer.defaults
    bare = {"params": [], "lr": 0.1}
    optimizer.__setstate__({"param_groups": [bare]})
    return {"defaults": options, "restores": [name for name in options if name in bare], "counts": counts}


def main() -> None:
    warnings.simplefilter("ignore")
    kinds = {name: kind for space in (nn, optim) for name, kind in vars(space).items() if inspect.isclass(kind)}
    twins = {
        name: list(_twins(kind))
        for name, kind in kinds.items()
        if issubclass(kind, nn.Module) and not name.startswith(("Lazy", "DataParallel"))
    }
    found = {name: _layer(*pair) for name, pair in twins.items() if pair}
    found |= {name: _optimizer(kind) for name, kind in kinds.items() if optim.Optimizer in kind.__mro__[1:]}
    rows = (f"{json.dumps(name)}: {json.dumps(found[name])}" for name in sorted(found))
    RECORDED.write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    main()
