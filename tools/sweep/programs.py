"""Probes as a program."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

_PRELUDE = """\
import collections, copy, pickle, sys, tempfile
import numpy as np
import torch, torchvision
import torch.distributions as D
import torch.nn.functional as F
import torch.utils.checkpoint, torch.utils.data.distributed
import torchvision.transforms.functional as TF
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps
from torch import nn, optim
from torch.nn.utils import rnn
from torch.optim import lr_scheduler as S
from torch.utils.data import DataLoader
from torchvision import transforms as T

sys.dont_write_bytecode = True
sys.path.append(%r)
from inside import KINDS, P, R, U, X, fill, picture, run, settings, spread, structure

def sgd():
    return optim.SGD([{'params': [nn.Parameter(R(1))], 'initial_lr': 1., 'max_lr': 1., 'min_lr': 0.}], 1., 0.5)

def rates(optimizer, step):
    found = []
    for epoch in range(7):
        found.append(float(optimizer.param_groups[0]['lr']))
        optimizer.step()
        step(epoch)
    return np.array(found)

def fit(optimizer, parameter):
    def loss():
        optimizer.zero_grad()
        total = (parameter * parameter).sum()
        total.backward()
        return total
    for _ in range(4):
        optimizer.step(loss)
    return parameter.data

probes = []
"""


def program(lines: Iterable[tuple[str, Sequence[str] | None]]) -> str:
    """Each line comes with its kinds of input, or None for all. Its statements are joined by ` ; `."""
    text = [_PRELUDE % str(Path(__file__).parent)]
    for source, kinds in lines:
        *steps, last = source.split(" ; ")
        chosen = repr(kinds) if kinds else "KINDS" if re.search(r"\b[XPU]\(", source) else "['plain']"
        text += ["def _():", *(f"    {step}" for step in steps), f"    return {last}"]
        text.append(f"probes.append(({source!r}, {chosen}, _))")
    return "\n".join([*text, "run(probes, 'results')", ""])
