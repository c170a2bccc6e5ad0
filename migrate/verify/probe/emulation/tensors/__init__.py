"""Torch as it was. Importing this fills the registry; where wrappers nest, the order of these imports decides how."""

from importlib import import_module

from .. import release
from . import (
    arithmetic,
    autograd,
    checkpoints,
    data,
    edges,
    factories,
    fourier,
    functional,
    indexing,
    layers,
    layout,
    linalg,
    losses,
    masks,
    names,
    optimizers,
    schedulers,
    ties,
)

if release.before("variables-merged"):
    from . import variables

for _watchers in ("gradients", "objects", "orders", "values"):  # last, so that they see calls as the project made them
    import_module(f"..unmatched.{_watchers}", __name__)
names.add_unbound_methods()

if release.watch_file and release.before("bool-masks"):
    from . import today

    today.follow()
