"""An edit needs proof. Where a rule has only a likelihood, the port is right in every case or has a to-do."""

import re
import warnings
from pathlib import Path

import pytest
import torch

from tests.support.rewriting import rewrite

IMPORTS = "import json\nimport torch\nimport torch.nn.functional as F\nfrom torch import nn\n"
_TEXT = (Path(__file__).parent.parent / "fixtures" / "traps.txt").read_text()
TRAPS = re.findall(r"^== ([\w-]+), (.*): (\S+), (runs|todo)\n((?:.+\n)+)", _TEXT, re.MULTILINE)


@pytest.fixture(autouse=True)
def default_dtype():
    yield
    torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize("rule, about, era, outcome, text", TRAPS, ids=[f"{it[0]}: {it[1]}" for it in TRAPS])
def test_trap(rule, about, era, outcome, text):
    done = rewrite(IMPORTS + text, era, "3.7")
    if outcome == "todo":
        assert done.lines("todo", rule) and not done.lines("fixed", rule), done.text
    else:
        assert not done.lines("todo")
        with warnings.catch_warnings(action="ignore"):
            exec(done.text, {})


def test_every_trap_is_read():
    assert len(TRAPS) == len(re.findall(r"^== ", _TEXT, re.MULTILINE))


@pytest.mark.parametrize(
    "rule, text, edited",
    [
        (
            "float-operand",
            "x = torch.tensor([7]) / 2.5",
            "torch.div(torch.tensor([7]), int(2.5), rounding_mode='trunc')",
        ),
        ("scale-factor", "y = F.upsample(x, scale_factor=0.7)", "F.interpolate(x, scale_factor=0.7, recompute_scale"),
    ],
)
def test_an_edit_that_needs_another_brings_it_along(rule, text, edited):
    assert edited in rewrite(f"{IMPORTS}{text}\n", "1.0", select=[rule]).text


def test_a_storage_is_known_by_its_use_and_not_by_its_name():
    text = (
        "def place(s, tag):\n    return s.cuda()\ntorch.load('a.pt', place)\nstorage = torch.ones(2)\nstorage.cuda()\n"
    )
    port = rewrite(IMPORTS + text, "1.4").text
    assert "s.cuda()" in port and "storage.to(device)" in port


@pytest.mark.parametrize("name", ["device", "where"])
def test_the_name_of_a_device_variable_does_not_matter(name):
    text = f"{name} = torch.device('cuda' if torch.cuda.is_available() else 'cpu')\nx = torch.ones(3).to({name})\n"
    port = rewrite(IMPORTS + text + "y = x.index_select(0, torch.tensor([0]))\nz = torch.ones(1).cuda()\n", "1.4").text
    assert ".to(x.device)" in port and f"z = torch.ones(1).to({name})" in port
