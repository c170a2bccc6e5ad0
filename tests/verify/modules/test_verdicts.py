"""Verifying without a command, from end to end. One project holds every case, since each run imports torch."""

import os

import pytest

from fixers.releases.era import Era
from migrate.project.settings import Options
from migrate.project.tree import Tree
from migrate.verify import verify
from migrate.verify.request import Request

LEGACY_PYTHON = os.environ.get("TORCH_MIGRATE_LEGACY_PYTHON")
ERA = Era((0, 3), (3, 6))

SCRIPT = """\
import argparse, not_installed_anywhere
import torch
import torch.nn as nn
import torch.nn.functional as F
from torch.autograd import Function, Variable

parser = argparse.ArgumentParser()
parser.add_argument("data")
parser.add_argument("--hidden", type=int, default=6)
args = parser.parse_args()
ACTIONS = not_installed_anywhere.count()

class Reverse(Function):
    def __init__(self, scale=0.5):
        self.scale = scale
    def forward(self, x):
        return x.clone()
    def backward(self, grad):
        return grad * -self.scale

class Head(nn.Module):
    def forward(self, x):
        return F.softmax(x)

class Classifier(nn.Module):
    def __init__(self, classes):
        super(Classifier, self).__init__()
        self.conv, self.fc, self.head = nn.Conv2d(1, 2, 5), nn.Linear(2 * 24 * 24, classes), Head()
    def forward(self, x):
        return self.head(self.fc(F.dropout(self.conv(x), training=self.training).view(x.size(0), -1)))

class Tagger(nn.Module):
    def __init__(self, config):
        super(Tagger, self).__init__()
        self.embed, self.lstm = nn.Embedding(config.words, 7), nn.LSTM(7, args.hidden, 2)
    def forward(self, x, state):
        return self.lstm(self.embed(x), state)

class Reader(Tagger):
    def init_hidden(self, batch):
        return [Variable(torch.ones(2, batch, args.hidden))] * 2

class Noisy(nn.Module):
    def forward(self, x):
        return x + Variable(torch.randn(x.size()).cuda())

class Policy(nn.Module):
    def forward(self, x):
        return x * ACTIONS

open(MARKER, "w").write("trained")
model = Classifier(10)
while True:
    loss = model(Variable(torch.randn(4, 1, 28, 28))).sum()
    loss.backward()
    print(loss.data[0])
"""

TROUBLE = """\
import os, torch

RATE = 1

class Sound(torch.nn.Module):
    def forward(self, x):
        return -x

class Endless(torch.nn.Module):
    def forward(self, x):
        while True:
            pass

class Greedy(torch.nn.Module):
    def forward(self, x):
        return x + len(bytearray(1 << 40))

class Crashing(torch.nn.Module):
    def forward(self, x):
        os.abort()

class Abstract(torch.nn.Module):
    pass

class Removed(torch.nn.Module):
    def forward(self, x):
        return x
"""

PARTS = """\
import torch

class Vocabulary(object):
    def __init__(self, words):
        self.size = words + 1

class Encoder(torch.nn.Module):
    def __init__(self, vocabulary, width, do_prob=0.0, scaled=False):
        super(Encoder, self).__init__()
        self.embed, self.do_prob, self.scaled = torch.nn.Embedding(vocabulary.size, width), do_prob, scaled
    def forward(self, x):
        x = torch.nn.functional.dropout(self.embed(x), self.do_prob, self.training)
        if self.scaled:
            x = x * 2
        return x
"""

WHOLE = """\
import torch

class Whole(torch.nn.Module):
    def __init__(self, encoder):
        super(Whole, self).__init__()
        self.encoder, self.out = encoder, torch.nn.Linear(encoder.embed.embedding_dim, 2)
    def forward(self, x):
        return self.out(self.encoder(x))

class Actor(torch.nn.Module):
    def __init__(self, config):
        super(Actor, self).__init__()
        self.mean = torch.nn.Linear(config["model"]["width"], 2)
    def forward(self, x):
        return torch.distributions.Normal(self.mean(x), 1)
"""

PORT = {
    "def __init__(self, scale=0.5):\n        self.scale = scale\n    def forward(self, x):": (
        "@staticmethod\n    def forward(self, x, scale):\n        self.scale = scale"
    ),
    "def backward": "@staticmethod\n    def backward",
    "-self.scale": "-self.scale, None",
    "softmax(x)": "softmax(x, dim=1)",
    "Variable(torch.randn(x.size()).cuda())": "torch.randn(x.size(), device=x.device)",
    "loss.data[0]": "loss.item()",
}
MISTAKES = {"dim=1": "dim=0", "-self.scale": "self.scale", ", device=x.device": ""}


def edited(text, replacements):
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, new)
    return text


def compare(folder, before, after, era=ERA, **options):
    original, port = (
        Tree(
            folder,
            {path: text.replace("MARKER", repr(str(folder / "marker"))).encode() for path, text in files.items()},
        )
        for files in (before, after)
    )
    return verify(Request(original, port, era, Options(**options)), lambda line: None)


def by_name(result):
    return {module.name: module for module in result.modules}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("project")


@pytest.fixture(scope="module")
def faithful(folder):
    return compare(folder, {"main.py": SCRIPT}, {"main.py": edited(SCRIPT, PORT)})


@pytest.fixture(scope="module")
def mistaken(folder):
    return compare(folder, {"main.py": SCRIPT}, {"main.py": edited(edited(SCRIPT, PORT), MISTAKES)})


def test_a_faithful_port_is_equivalent_without_any_training(faithful, folder):
    assert faithful.verdict == "equivalent"
    assert [module.status for module in faithful.modules] == ["equivalent"] * 7
    assert not list(folder.iterdir())


def test_the_report_says_what_each_module_was_given(faithful):
    details = {name: module.detail for name, module in by_name(faithful).items()}
    assert details["Classifier"] == "Classifier(classes=10)(x=floats([3, 1, 28, 28]))"
    assert details["Head"] == "inside Classifier"
    assert details["Reader"].startswith("Reader(config=config(words=8))(x=integers(")
    assert details["Reader"].endswith("state=module.init_hidden(5))")
    assert details["Policy"].endswith("assuming ACTIONS = 8")


def test_the_report_says_what_did_not_run(faithful):
    assert [SCRIPT.splitlines()[edit.line - 1].strip() for edit in faithful.edits_never_run] == ["print(loss.data[0])"]
    assert "Only 6 of 7 edits ran" in faithful.reason
    assert any("CUDA was simulated" in note for note in faithful.notes)


def test_each_mistake_is_found_in_its_module(mistaken):
    modules = by_name(mistaken)
    assert mistaken.verdict == "differs"
    assert "gradient" in modules["Reverse"].detail
    assert "Classifier.head" in modules["Classifier"].detail
    assert "same device" in modules["Noisy"].detail
    assert [name for name, module in modules.items() if module.status == "equivalent"] == ["Tagger", "Reader", "Policy"]


def test_the_first_difference_has_a_line_of_the_port(mistaken):
    port = edited(edited(SCRIPT, PORT), MISTAKES).splitlines()
    difference = mistaken.first_difference
    assert (difference.path, port[difference.line - 1].strip()) == ("main.py", "def backward(self, grad):")


@pytest.fixture(scope="module")
def troubled(folder):
    port = TROUBLE.partition("class Removed")[0].replace("RATE = 1", "RATE = 2")
    return compare(folder, {"m.py": TROUBLE}, {"m.py": port}, Era((1, 4), (3, 7)), timeout=1)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("Endless", "did not finish in 1 s"),
        ("Greedy", "MemoryError"),
        ("Crashing", "crashed"),
        ("Abstract", "no forward"),
        ("Removed", "the port has no class"),
    ],
)
def test_a_module_that_cannot_be_tried_is_listed_with_the_reason(troubled, name, reason):
    assert by_name(troubled)[name].status == "not verified"
    assert reason in by_name(troubled)[name].detail


def test_agreement_proves_nothing_if_no_edit_ran(troubled):
    assert (troubled.verdict, by_name(troubled)["Sound"].status) == ("inconclusive", "equivalent")
    assert "none of the edits" in troubled.reason


def test_objects_of_the_project_are_made_with_their_code_switched_on(tmp_path):
    files, era = {"parts.py": PARTS, "whole.py": WHOLE}, Era((1, 4), (3, 7))
    port = files | {"parts.py": edited(PARTS, {"self.training": "False"})}
    port["whole.py"] = edited(WHOLE, {"self.mean(x), 1": "self.mean(x), 2"})
    modules = by_name(compare(tmp_path, files, port, era))
    whole, actor = modules["Whole"], modules["Actor"]
    assert (actor.status, "scale" in actor.detail) == ("differs", True)
    assert whole.status == "differs"
    assert "Whole(encoder=Encoder(vocabulary=Vocabulary(words=8), width=8, do_prob=0.25, scaled=True))" in whole.detail


def test_a_project_without_modules_is_inconclusive(tmp_path):
    result = compare(tmp_path, {"m.py": "print(1)\n", "bad.py": "def (:"}, {"m.py": "print(2)\n"})
    assert result.verdict == "inconclusive"
    assert "--run" in result.reason
    assert "bad.py was not examined" in result.notes[0]


def test_a_port_that_does_not_parse_differs(tmp_path):
    assert compare(tmp_path, {"m.py": "print(1)\n"}, {"m.py": "print(1\n"}).verdict == "differs"


@pytest.mark.skipif(not LEGACY_PYTHON, reason="needs TORCH_MIGRATE_LEGACY_PYTHON")
def test_a_real_old_interpreter_serves_as_the_reference(tmp_path):
    before, after = {"main.py": SCRIPT}, {"main.py": edited(SCRIPT, PORT)}
    result = compare(tmp_path, before, after, Era((1, 0), (3, 6)), legacy_python=LEGACY_PYTHON)
    assert (result.verdict, result.reference) == ("equivalent", "real")
    assert [module.status for module in result.modules] == ["equivalent"] * 7
