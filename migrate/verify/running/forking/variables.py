"""Which environment variables may differ between the import of torch and a run that is forked from it.

Compiled code reads variables unseen, so all count but those listed here.
"""

from collections.abc import Mapping

OF_THE_RUN = {"_", "PWD", "OLDPWD", "SHLVL", "PATH", "PYTHONPATH", "TMPDIR", "TORCH_MIGRATE_PROBE"}
READ_LATER = {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_LAUNCH_BLOCKING", "TORCHDYNAMO_DISABLE"}
READ_LATER |= {"PYTORCH_NVML_BASED_CUDA_CHECK", "PYTORCH_CUDA_ALLOC_CONF", "CUBLAS_WORKSPACE_CONFIG"}
OF_OTHERS = ("PYTEST_", "GIT_", "QT_", "TF_", "WANDB_", "KMP_DUPLICATE_LIB_OK", "KMP_INIT_AT_FORK")
HEAP = {"MALLOC_TRIM_THRESHOLD_": -1, "MALLOC_MMAP_THRESHOLD_": -3, "MALLOC_PERTURB_": -6}
"""A fork sets these through `mallopt`, under these numbers."""
READ_AT_START = ("PYTHON", "LD_")
"""A program that sets them affects only its children."""

_PASSING = OF_THE_RUN | READ_LATER | HEAP.keys()


def lasting(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if name not in _PASSING and not name.startswith(OF_OTHERS)}


def changed(before: Mapping[str, str], after: Mapping[str, str]) -> set[str]:
    return {name for name, _ in lasting(before).items() ^ lasting(after).items()}
