"""All that a conversion changes in a checkpoint's graph, in its order."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from migrate.checkpoints.alterations import Alteration
from migrate.checkpoints.formats import Checkpoint
from migrate.checkpoints.graph import Unreadable
from migrate.checkpoints.keys import renew_keys
from migrate.checkpoints.layers import Layers
from migrate.checkpoints.modules import renew_modules
from migrate.checkpoints.optimizers import renew_optimizers
from migrate.checkpoints.tensors import renew_tensors


def renew(
    checkpoint: Checkpoint, layers: Layers, renamed: Mapping[str, str] | None = None, weights_only: bool = False
) -> list[Alteration]:
    root = checkpoint.root
    source = Alteration("dropped", "the source code of its classes, which torch warns of")
    with taking_nothing_on_trust():
        return [
            *renew_tensors(root),
            *renew_modules(root, layers, checkpoint.format != "zip"),
            *(() if weights_only else renew_optimizers(root)),
            *renew_keys(root, layers, renamed or {}),
            *[source] * checkpoint.keeps_source,
        ]


@contextmanager
def taking_nothing_on_trust() -> Iterator[None]:
    """A file may put any value where torch puts a tuple or a dict."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise Unreadable(f"it holds a tensor or a layer in a form that torch never wrote ({error})") from None
