"""When the simulated device comes on under --run."""

import pytest

from fixers.releases.era import Era
from migrate.project.settings import Options
from migrate.project.tree import Tree
from migrate.verify import verify
from migrate.verify.probe.device.needs import lacks_gpu
from migrate.verify.request import Request

ORIGINAL = """\
import torch
from torch.autograd import Variable
net = torch.nn.GRU(3, 2).cuda()
x = Variable(torch.cuda.FloatTensor(4, 1, 3).normal_())
net(x, Variable(torch.zeros(1, 1, 2).cuda()))[0].sum().backward()
"""
PORT = """\
import torch
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
net = torch.nn.GRU(3, 2).to(device)
x = torch.randn(4, 1, 3, device=device)
net(x, torch.zeros(1, 1, 2, device=device))[0].sum().backward()
"""


def compare(folder, original, port, **options):
    trees = (Tree(folder, {"main.py": text.encode()}) for text in (original, port))
    options = Options(run="CUDA_VISIBLE_DEVICES= python main.py", seeds=1, speed=False, **options)
    return verify(Request(*trees, Era((0, 3), (3, 6)), options), lambda line: None)


def test_an_original_that_needs_cuda_switches_it_on_for_both_sides(tmp_path):
    result = compare(tmp_path, ORIGINAL, PORT)
    assert result.verdict == "equivalent"
    assert any("CUDA was simulated" in note for note in result.notes)


def test_a_port_that_works_only_on_the_cpu_differs(tmp_path):
    result = compare(tmp_path, ORIGINAL, PORT.replace("2, device=device", "2"), device="simulated")
    assert (result.verdict, result.first_difference.line) == ("differs", 5)
    assert "not at the same device" in result.reason


def test_a_port_that_newly_needs_cuda_gets_no_help(tmp_path):
    result = compare(tmp_path, "print(1)\n", "raise SystemExit('No CUDA GPUs are available')\n")
    assert result.verdict == "differs"
    assert not any("simulated" in note for note in result.notes)


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("AssertionError: Torch not compiled with CUDA enabled", True),
        (
            "RuntimeError: Attempting to deserialize object on a CUDA device but torch.cuda.is_available() is False",
            True,
        ),
        ("    assert torch.cuda.is_available()\nAssertionError", True),
        ("Exception: No GPU found, please run without --cuda", True),
        ("usage: main.py [--no-cuda]\nerror: unrecognized arguments", False),
        ("Namespace(no_cuda=False)\nIndexError: invalid index of a 0-dim tensor", False),
    ],
)
def test_failures_for_want_of_a_gpu_are_recognised(output, expected):
    assert lacks_gpu(output) == expected


def test_shuffling_fails_in_a_port_that_makes_its_tensors_on_the_gpu_by_default(tmp_path):
    original = (
        "import torch\ntorch.set_default_tensor_type('torch.cuda.FloatTensor')\ntorch.get_rng_state()\n"
        "print(len(list(torch.utils.data.DataLoader(range(4), shuffle=True))))\n"
    )
    result = compare(tmp_path, original, original.replace("(4)", "(0, 4)"), device="simulated")
    assert (result.verdict, result.first_difference.line) == ("differs", 4)
    assert "device type for generator" in result.reason
