"""Recognise the errors with which a program fails for want of a GPU. The verifier shares this; it needs no torch."""

import re

_NO_GPU = re.compile(
    r"Found no NVIDIA driver|not compiled with CUDA enabled|No CUDA GPUs are available|no CUDA-capable device"
    r"|CUDA driver version is insufficient|NVIDIA driver on your system is too old|without ATen_cuda library"
    r"|deserialize object on (a )?CUDA device|type torch\.cuda\.\w+ not available|invalid type: 'torch\.cuda"
    r"|attribute '_cuda_\w+'|Pinned memory requires CUDA|Cannot access accelerator device|from the 'CUDA' backend"
    r"|Tried to instantiate dummy base class|CUDA is not available|assert .*cuda\.(is_available|device_count)\(\)"
    r"|NCCL is only supported with GPUs|have NCCL built in"
    r"|\b(no|needs?|requires?) (an? )?(GPU|CUDA)\b"
    r"|\b(GPU|CUDA) (\w+ ){0,2}(required|needed|not found|(un|not )available)",
    re.IGNORECASE,
)


def lacks_gpu(output):
    # type: (str) -> bool
    """`output` is a traceback, or the end of what a failed command printed."""
    return bool(_NO_GPU.search(output))
