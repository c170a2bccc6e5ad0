"""Give optimizers, whole or as state dicts, the options and the counters that they have today."""

from collections.abc import Iterator
from typing import Any

from migrate.checkpoints.alterations import Alteration
from migrate.checkpoints.graph import attributes_of, entries_of, walk
from migrate.checkpoints.modules import recorded
from migrate.checkpoints.tensors import scalar_tensor


def renew_optimizers(root: Any) -> Iterator[Alteration]:
    for node in walk(root):
        if "param_groups" in attributes_of(node):
            if node.maker.module.startswith("torch.optim.") and node.maker.name in recorded():
                yield from _whole(attributes_of(node), node.maker.name)
        elif type(node) is dict and node.keys() == {"state", "param_groups"} and type(node["param_groups"]) is list:
            yield from _state_dict(node["param_groups"])


def _whole(state: dict[str, Any], kind: str) -> Iterator[Alteration]:
    known, groups = recorded()[kind], state["param_groups"]
    if "defaults" not in state:
        state["defaults"] = {name: value for name, value in groups[0].items() if name != "params"}
        yield Alteration("added", f"{kind}.defaults")
    for options in (state["defaults"], *groups):
        lacking = {name: value for name, value in known["defaults"].items() if name not in options}
        options.update(lacking)
        if lacking and options is not state["defaults"]:
            yield Alteration(
                "added", f"{kind}'s {', '.join(lacking)}", needed=not lacking.keys() <= {*known["restores"]}
            )
    for each in (entries_of(state["state"]) or {}).values():
        for name in known["counts"]:
            if type(each.get(name)) in (int, float):
                each[name] = scalar_tensor(float(each[name]))
                yield Alteration("changed", f"{kind}'s {name}, from a number to a tensor", needed=False)


def _state_dict(groups: list[Any]) -> Iterator[Alteration]:
    """It does not name its class, which may be the project's own and count in integers.

    Torch's optimizers convert their counters as they load them, and fill in nearly all new options. So only the rest is
    added, where the options fit one class alone.
    """
    for options in (group for group in groups if type(group) is dict):
        own = options.keys() - {"params", "initial_lr"}
        kinds = [kind for kind, known in recorded().items() if "counts" in known and own <= known["defaults"].keys()]
        if len(kinds) == 1:
            known = recorded()[kinds[0]]
            lacking = [name for name in known["defaults"] if name not in (*options, *known["restores"])]
            for name in lacking if len(lacking) < len(own) else ():
                options[name] = known["defaults"][name]
                yield Alteration("added", f"{kinds[0]}'s {name}")
