"""Save the tiny checkpoints of tests/fixtures/checkpoints. Run it with each old release, Python 2.7 included:

    OLD/bin/python tools/make_checkpoints.py && xz -f tests/fixtures/checkpoints/*.pt

Each file also holds what that release computed from its contents.
"""

import argparse
import copy
import inspect
import io
import os
import re
import sys
import warnings

import numpy as np
import torch
from torch import nn, optim

ARGUMENTS = [(), (2,), (2, 2), (2, 2, 2), (2, 2, 4)]
OTHERS = {
    "PaddedConv": lambda: nn.Conv2d(2, 2, 3, padding=(1, 2)),
    "CircularConv": lambda: nn.Conv2d(2, 2, 3, padding=2, padding_mode="circular"),
    "DeepLSTM": lambda: nn.LSTM(2, 2, 2, bidirectional=True),
    "Upsample": lambda: nn.Upsample(scale_factor=1.7, mode="bilinear", align_corners=False),
    "UpsamplingBilinear2d": lambda: nn.UpsamplingBilinear2d(scale_factor=2),
    "UpsamplingNearest2d": lambda: nn.UpsamplingNearest2d(scale_factor=2),
    "Transformer": lambda: nn.Transformer(2, 2, 1, 1, 4),
    "GeluEncoderLayer": lambda: nn.TransformerEncoderLayer(2, 2, 4, activation="gelu"),
    "WeightNorm": lambda: nn.utils.weight_norm(nn.Linear(2, 2)),
    "SpectralNorm": lambda: nn.utils.spectral_norm(nn.Linear(2, 2)),
    "Sequential": lambda: nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2)),
}


def inputs():
    """To be tried in turn, until a layer takes one."""
    for shape in [(2, 2, 3, 3), (2, 2, 4), (3, 2, 2), (3, 2), (1, 2, 2, 2, 2)]:
        three = [torch.rand(*shape) for _ in range(3)]
        for count in (1, 2, 3):
            yield three[:count]
    yield [torch.rand(3, 2), torch.tensor([0, 1, 1])]
    yield [torch.tensor([[0, 1]])]


def tried(makers, candidates):
    for make in makers:
        for given in candidates:
            try:
                layer = make().eval()
                output = copy.deepcopy(layer)(*given) if make is not OTHERS["WeightNorm"] else layer(*given)
                first = output[0] if isinstance(output, tuple) else output
                torch.save(layer, io.BytesIO())
                return layer, given, first.detach()
            except Exception:
                pass
    return None


def layers():
    kinds = {name: kind for name, kind in vars(nn).items() if inspect.isclass(kind) and issubclass(kind, nn.Module)}
    makers = {
        name: [lambda kind=kind, given=given: kind(*given) for given in ARGUMENTS]
        for name, kind in kinds.items()
        if not re.search("Lazy|Fractional|Unpool|CTC|Transformer|Parallel", name)
    }
    makers.update((name, [make]) for name, make in OTHERS.items())
    every = list(inputs())
    rows = [given for given in every if given[0].dim() == 2]  # on anything else, an old cell crashes the process
    found = ((name, tried(makers[name], rows if "Cell" in name else every)) for name in sorted(makers))
    return {name: each for name, each in found if each}


def step(optimizer):
    optimizer.zero_grad()
    parameter = optimizer.param_groups[0]["params"][0]
    (parameter**4).sum().backward()
    optimizer.step()
    return parameter.detach().clone()


def optimizers():
    """Each after two steps, with its state dict and what a third step gives."""
    found = {}
    for name, kind in sorted(vars(optim).items()):
        if inspect.isclass(kind) and name not in ("Optimizer", "LBFGS", "SparseAdam"):
            one, other = (kind([nn.Parameter(torch.tensor([0.5, -1.0]))], lr=0.1) for _ in range(2))
            for optimizer in (one, one, other, other):
                step(optimizer)
            found[name] = one, one.state_dict(), step(other)
    return found


def weights():
    net = nn.Sequential(nn.Linear(2, 3), nn.BatchNorm1d(3), nn.utils.weight_norm(nn.Linear(3, 1))).eval()
    grid = torch.arange(12).view(3, 4)
    return {
        "net": net.state_dict(),
        "output": net(torch.ones(1, 2)).detach(),
        "views": [grid, grid.t(), grid[1:, ::2], grid[0].expand(2, 4), torch.ones(2).half(), torch.zeros(0)],
        "notes": "long " * 60,
    }


def run():
    return {
        "options": argparse.Namespace(rate=0.5, site=b"caf\xc3\xa9" if sys.version_info[0] == 2 else "caf\xe9"),
        "best": np.float64(0.1),
        "mean": np.array([[-1.5, 2.25]], "float32"),
        "net": nn.Linear(1, 1).state_dict(),
    }


def main():
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    source_file = inspect.getsourcefile
    inspect.getsourcefile = lambda thing: source_file(thing) and os.path.basename(source_file(thing))
    folder = os.path.join(os.path.dirname(os.path.abspath(__file__)), "..", "tests", "fixtures", "checkpoints")
    release = ".".join(torch.__version__.split(".")[:2]) + "-py" + str(sys.version_info[0])
    for make in (layers, optimizers, weights, run):
        torch.save(make(), os.path.join(folder, make.__name__ + "-" + release + ".pt"))


if __name__ == "__main__":
    main()
