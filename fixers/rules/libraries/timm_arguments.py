from fixers.bases.library import LibraryArguments
from fixers.rewrites.rows import Becomes

_CYCLES = {"t_mul": Becomes("cycle_mul=$it"), "decay_rate": Becomes("cycle_decay=$it")}


class TimmArguments(LibraryArguments):
    """Rename the arguments of timm's cyclic schedulers and of its transformer block.

    They mean what they did.
    """

    name = "timm-arguments"
    change = "timm-names-moved"
    example_era = ((1, 8), (3, 8))
    before = "from timm.models.vision_transformer import Block\nblock = Block(64, 4, drop=0.1)"
    after = "from timm.models.vision_transformer import Block\nblock = Block(64, 4, proj_drop=0.1)"
    arguments = {
        "timm.models.vision_transformer.Block": {"drop": Becomes("proj_drop=$it")},
        **{
            f"timm.scheduler.{path}{kind}LRScheduler": _CYCLES
            for kind in ("Cosine", "Tanh")
            for path in ("", f"{kind.lower()}_lr.")
        },
    }
