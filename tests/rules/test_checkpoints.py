"""A load may run code only where it is proved to need that."""

import pytest

from tests.support.rewriting import rewrite

START = "import argparse, os, sys\nimport numpy as np\nimport torch\nnet = torch.nn.Linear(1, 1)\n"
OPTIONS = "options = argparse.ArgumentParser().parse_args()\n"
HELPER = "def save(state, path):\n    torch.save(state, path)\n"
RUN = "save({'settings': options, 'net': net.state_dict()}, options.output)\n"
UNKNOWN = "def keep(thing, path):\n    torch.save(thing, path)\n"


def answer(saves, load, torch="1.0"):
    """The strongest finding on a load, given the saves of another file."""
    files = {"train.py": START + OPTIONS + HELPER + saves, "main.py": START + OPTIONS + load}
    done = rewrite(files, torch, select=["pickled-checkpoint"])
    status = next((status for status in ("fixed", "todo", "note") if done.lines(status)), None)
    assert ("weights_only" in done.text) == (status == "fixed")
    return status


@pytest.mark.parametrize(
    "saves, load",
    [
        (RUN, "torch.load(sys.argv[1])['settings']"),
        ("save(net, 'net.pt')", "torch.load('./net.pt')"),
        ("save(net, os.path.join(options.out, 'net.pt'))", "torch.load(options.folder + '/net.pt')"),
        ("for i in range(9): save(net, 'net_%d.pt' % i)", "torch.load(f'net_{options.epoch}.pt')"),
        (UNKNOWN, "torch.load(options.model).cpu().eval()"),
        (UNKNOWN, "torch.load(options.model)['settings'].width"),
        ("", "torch.save(np.ones(1), options.cache)\ntorch.load(options.cache)"),
        ("def first(*args):\n    torch.save(*args)\nfirst(net, 'net.pt')", "torch.load('net.pt')"),
    ],
)
def test_proof_allows_objects(saves, load):
    assert answer(saves, load) == "fixed"


@pytest.mark.parametrize(
    "saves, load",
    [
        (RUN, "net.load_state_dict(torch.load(sys.argv[1])['net'])"),
        ("save({'net': net}, 'last.pt')", "net.load_state_dict(torch.load('downloaded.pt')['net'])"),
        ("def keep(thing):\n    torch.save(thing, 'kept.pt')", "torch.load('kept.pt')"),
        ("save(net, 'mine.pt')", "torch.load('theirs.pt').eval()"),
        (UNKNOWN, "it = torch.load(options.model)\nprint(it if isinstance(it, dict) else it.state_dict())"),
        ("save({'a': [[[[[[[1]]]]]]]}, 'deep.pt')", "torch.load('deep.pt')"),
    ],
)
def test_likelihood_gives_a_todo(saves, load):
    assert answer(saves, load) == "todo"


@pytest.mark.parametrize(
    "saves, load",
    [
        (UNKNOWN, "torch.load(sys.argv[1])"),
        (RUN, "torch.load(sys.argv[1])['words']"),
        ("save(net, 'runs/model.pt')", "torch.load('downloads/model.pt')"),
        ("", "torch.save(net, options.out + '/model.pt')\ntorch.load(options.pretrained + '/model.pt')"),
        ("save(net, options.name + '.pt')", "torch.load(options.data + '.pt')"),
    ],
)
def test_unrelated_save_gives_a_note(saves, load):
    assert answer(saves, load) == "note"


def test_each_caller_of_a_helper_is_a_save_of_its_own():
    assert answer("save(net, 'net.pt')\nsave({'words': ['a']}, 'words.pt')", "torch.load('words.pt')") is None


def test_code_for_the_safe_loader_is_left_alone():
    assert answer("save(net, 'net.pt')", "torch.load('net.pt').eval()", torch="2.6") is None
