import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import migrate.verify

LEGACY_PYTHON = os.environ.get("TORCH_MIGRATE_LEGACY_PYTHON")

PROGRAM = """
import json, os, socket, struct, sys, zlib
sys.path.insert(0, sys.argv[1])
import numpy, torch
from probe.stand_ins import datasets as standins, weights as standin_weights

def no_network(*args, **kwargs):
    sys.exit("tried to reach the network")
socket.socket.connect = socket.getaddrinfo = no_network

notes, seen = [], {}
standin_weights.install(notes.append)
from torchvision import datasets, models
standins.install(datasets, notes.append)
standin_weights.tell_versions_apart(models)

def digest(array):
    return zlib.crc32(numpy.asarray(array).tobytes()) & 0xFFFFFFFF

def describe(data_set):
    labels = [int(data_set[index][1]) for index in range(len(data_set))]
    image = data_set[0][0]
    return [len(data_set), min(labels), max(labels), list(numpy.asarray(image).shape), digest(image)]

def refusal(action):
    try:
        action()
    except RuntimeError as error:
        return str(error)

for name in "MNIST FashionMNIST KMNIST QMNIST USPS CIFAR10 CIFAR100 SVHN STL10".split():
    if hasattr(datasets, name):
        seen[name] = describe(getattr(datasets, name)("data", download=True))
seen["test"] = describe(datasets.MNIST("data", train=False))
seen["letters"] = describe(datasets.EMNIST("data", "letters", download=True))
seen["other"] = refusal(lambda: datasets.Omniglot("data", download=True))
seen["inspected"] = refusal(lambda: torch.utils.model_zoo.load_url("https://example.invalid/own-1a2b.pth").items())

def weights(**options):
    return digest(next(models.squeezenet1_1(**options).parameters()).data.numpy())
seen["weights"] = [weights(pretrained=True), weights(pretrained=True), weights()]

if hasattr(models, "WeightsEnum"):
    seen["versions"] = [str(version.get_state_dict()) for version in models.ResNet50_Weights]
    os.makedirs("real/MNIST/raw")
    for part in "train", "t10k":
        with open("real/MNIST/raw/%s-images-idx3-ubyte" % part, "wb") as images:
            images.write(struct.pack(">4i", 2051, 1, 28, 28) + bytes(784))
        with open("real/MNIST/raw/%s-labels-idx1-ubyte" % part, "wb") as labels:
            labels.write(struct.pack(">2i", 2049, 1) + b"\\x07")
    before = len(notes)
    seen["real"] = describe(datasets.MNIST("real", download=True))[:3] + [len(notes) - before]
seen["notes"] = notes
print(json.dumps(seen))
"""


def run_program(python, folder):
    command = [python, "-B", "-c", PROGRAM, Path(migrate.verify.__path__[0])]
    environment = {**os.environ, "TORCH_HOME": str(folder / "cache")}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    return run_program(sys.executable, tmp_path_factory.mktemp("standins"))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("MNIST", [1000, 0, 9, [28, 28]]),
        ("test", [200, 0, 9, [28, 28]]),
        ("letters", [1000, 1, 26, [28, 28]]),
        ("QMNIST", [1000, 0, 9, [28, 28]]),
        ("USPS", [1000, 0, 9, [16, 16]]),
        ("CIFAR10", [1000, 0, 9, [32, 32, 3]]),
        ("CIFAR100", [1000, 0, 99, [32, 32, 3]]),
        ("SVHN", [1000, 0, 9, [32, 32, 3]]),
        ("STL10", [1000, 0, 9, [96, 96, 3]]),
    ],
)
def test_absent_data_set_has_the_real_shapes_and_labels(seen, name, expected):
    assert seen[name][:4] == expected


def test_a_port_that_takes_another_data_set_gets_other_data(seen):
    assert len({seen[name][4] for name in ("MNIST", "test", "FashionMNIST", "KMNIST")}) == 4


def test_stand_ins_are_labelled(seen):
    assert {"data set FashionMNIST", "data set CIFAR100", "pretrained weights squeezenet1_1 V1"} <= set(seen["notes"])


def test_data_on_disk_is_used(seen):
    assert seen["real"] == [1, 7, 7, 0]


def test_what_has_no_stand_in_is_refused(seen):
    assert "torch-migrate downloads nothing" in seen["other"]
    assert "own-1a2b.pth is not on disk" in seen["inspected"]


def test_weights_depend_on_which_were_asked_for(seen):
    first, again, untrained = seen["weights"]
    assert first == again != untrained
    assert seen["versions"] == ["pretrained weights resnet50 V1", "pretrained weights resnet50 V2"]


@pytest.mark.skipif(not LEGACY_PYTHON, reason="needs TORCH_MIGRATE_LEGACY_PYTHON")
def test_old_torchvision_gets_the_same_stand_ins(seen, tmp_path):
    if subprocess.run([LEGACY_PYTHON, "-c", "import torchvision"], capture_output=True).returncode:
        pytest.skip("the old interpreter has no torchvision")
    old = run_program(LEGACY_PYTHON, tmp_path)
    for name in ("MNIST", "test", "letters", "CIFAR10", "CIFAR100", "SVHN", "STL10"):
        assert old[name] == seen[name]
    assert old["weights"][0] == seen["weights"][0]
