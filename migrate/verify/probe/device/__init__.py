"""A simulated CUDA device: CUDA-only code runs on the CPU, and may be held to CUDA's rules about mixed devices."""

from __future__ import absolute_import

_installed = []  # type: list[bool]


def install(strict):
    # type: (bool) -> bool
    """Simulate one GPU unless there is a real one, and say whether it is simulated. Torch must be importable.

    With `strict`, mixing devices raises as it does on CUDA. That takes a torch in which a storage keeps its Python
    object; on older ones every tensor is simply a CPU tensor.
    """
    import torch

    if _installed:
        return True
    if torch.cuda.is_available():
        return False
    _installed.append(True)

    from . import cuda_api

    cuda_api.install()
    storage = getattr(torch.zeros(1), "untyped_storage", None)
    if storage and storage() is storage():
        from . import tracked

        tracked.install(strict)
    else:
        from . import untracked

        untracked.install()
    return True


def simulated():
    # type: () -> bool
    return bool(_installed)
