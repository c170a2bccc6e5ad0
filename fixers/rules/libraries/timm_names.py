from fixers.bases.library import LibraryNames, proposals
from fixers.bases.table import Move
from fixers.context import Context
from fixers.findings import fixed, note
from fixers.queries.uses import call_of
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_GROUPS = "timm.optim.optim_factory.add_weight_decay"
_MADE_PRIVATE = ("registry", "helpers", "hub", "factory", "features", "fx_features")


class TimmNames(LibraryNames):
    """Take timm's layers, registry and helpers from their new places.

    The old modules that remain only pass names on, with a warning. `add_weight_decay` is now
    `param_groups_weight_decay`, which leaves out a group that is empty.
    """

    name = "timm-names"
    change = "timm-names-moved"
    example_era = ((1, 8), (3, 8))
    before = "from timm.models.layers import DropPath, to_2tuple\nlayer = DropPath(0.1), to_2tuple(3)"
    after = "from timm.layers import DropPath, to_2tuple\nlayer = DropPath(0.1), to_2tuple(3)"
    rows = {
        "timm.models.layers": Move("timm.layers"),
        **{f"timm.models.{module}": Move("timm.models") for module in _MADE_PRIVATE},
        "timm.models.registry._model_entrypoints": Move("timm.models._registry._model_entrypoints"),
        "timm.models.hub.download_cached_file": Move("timm.models._hub.download_cached_file"),
        "timm.models.hub.get_cache_dir": Move("timm.models._hub.get_cache_dir"),
        "timm.optim.optim_factory": Move("timm.optim"),
        _GROUPS: Move("timm.optim.param_groups_weight_decay"),
        "timm.optim.nadam.Nadam": Move("timm.optim.nadam.NAdamLegacy"),
        "timm.optim.radam.RAdam": Move("timm.optim.radam.RAdamLegacy"),
        "timm.optim.adamw.AdamW": Move("timm.optim.adamw.AdamWLegacy"),
        "timm.optim.Nadam": Move("timm.optim.NAdamLegacy"),
        "timm.data.transforms._pil_interp": Move("timm.data.transforms.str_to_pil_interp"),
        "timm.data.Dataset": Move("timm.data.ImageDataset"),
    }

    def transform(self, node: Node, context: Context) -> Outcome:
        moved, call = super().transform(node, context), call_of(node)
        if not call or context.name(node) != _GROUPS:
            return moved
        found = proposals(moved)
        if found and isinstance(node, n.Attribute) and isinstance(node.value, n.Name):  # its module moves too
            found = [fixed(found[0].message, context.edit.rename(node, "param_groups_weight_decay"))]
        if names := call.argument(2, "skip_list"):
            found.append(
                fixed("skip_list is now no_weight_decay_list.", context.edit.rename(names, "no_weight_decay_list"))
            )
        return [
            *found,
            note("With a weight decay of 0 there is now one group, so an old optimizer's state will not load."),
        ]
