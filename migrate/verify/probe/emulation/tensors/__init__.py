"""Torch as it was. Importing this fills the registry; where wrappers nest, the order of these imports decides how."""

from .. import release
from . import (
    arithmetic,
    autograd,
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
    unmatched,
)

if release.before("variables-merged"):
    from . import variables

unmatched.watch()
names.add_unbound_methods()

if release.watch_file and release.before("bool-masks"):
    from . import today

    today.follow()
