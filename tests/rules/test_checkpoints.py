"""A load may run code only where it is proved to need that."""

import pytest

from fixers.linking.saved_file import SavedFile
from tests.support.rewriting import rewrite

START = "import argparse, os, sys\nimport numpy as np\nimport torch\nnet = torch.nn.Linear(1, 1)\n"
OPTIONS = "options = argparse.ArgumentParser().parse_args()\n"
HELPER = "def save(state, path):\n    torch.save(state, path)\n"
RUN = "save({'settings': options, 'net': net.state_dict()}, options.output)\n"
OBJECTS = "options.loss = torch.nn.MSELoss()\n" + RUN
UNKNOWN = "def keep(thing, path):\n    torch.save(thing, path)\n"


def answer(saves, load, torch="1.0", saved=()):
    """The strongest finding on a load, given the saves of another file."""
    files = {"train.py": START + OPTIONS + HELPER + saves, "main.py": START + OPTIONS + load}
    done = rewrite(files, torch, select=["checkpoints"], saved=saved)
    status = next((status for status in ("fixed", "todo", "note") if done.lines(status)), None)
    assert ("weights_only" in done.text or "safe_globals" in done.text) == (status == "fixed")
    return "listed" if "safe_globals" in done.text else status


@pytest.mark.parametrize(
    "saves, load",
    [
        (OBJECTS, "torch.load(sys.argv[1])['settings']"),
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
        (OBJECTS, "net.load_state_dict(torch.load(sys.argv[1])['net'])"),
        (RUN, "print(torch.load(sys.argv[1]))"),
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


@pytest.mark.parametrize("read", ["['settings']", "['net']", ".pop('net')"])
def test_options_are_listed_whichever_key_is_read(read):
    assert answer(RUN, f"print(torch.load(sys.argv[1]){read})") == "listed"
    assert answer(RUN, f"print(torch.load(sys.argv[1]){read})", torch="2.6+") is None


def test_a_save_is_followed_through_several_helpers():
    helpers = "def first(tag, *args, **more):\n    save(*args, **more)\ndef keep(path, it):\n    first(0, it, path)\n"
    saves = helpers + "keep('net.pt', net)\nkeep('words.pt', ['a'])"
    assert [answer(saves, f"torch.load('{name}.pt')") for name in ("net", "words")] == ["fixed", None]


PLAIN = SavedFile("runs/best_3.pt", keys=("net",))
OPTIONS_FILE = PLAIN._replace(refused=("argparse.Namespace",))
WHOLE = PLAIN._replace(refused=("torch.nn.modules.linear.Linear",))
DEFAULT = "parser = argparse.ArgumentParser()\nparser.add_argument('--from-file', default='runs/best_3.pt')\n"


@pytest.mark.parametrize(
    "file, load, expected",
    [
        (PLAIN, "torch.load('runs/best_3.pt')", None),
        (OPTIONS_FILE, "torch.load('./runs/best_3.pt')", "listed"),
        (OPTIONS_FILE, "torch.load(sys.argv[1])['net']", "listed"),
        (OPTIONS_FILE, "if torch.load('runs/best_3.pt'): pass", "fixed"),
        (OPTIONS_FILE._replace(obstacle="is old"), "torch.load('runs/best_3.pt')", "fixed"),
        (WHOLE, "torch.load(os.path.join(options.folder, 'best_%d.pt' % options.epoch))", "fixed"),
        (WHOLE, DEFAULT + "torch.load(parser.parse_args().from_file)", "fixed"),
        (WHOLE, "torch.load(sys.argv[1])['net']", "todo"),
        (WHOLE, "torch.load(sys.argv[1])['words']", "note"),
        (WHOLE, "torch.load('downloads/best_3.pt')", "note"),
        (WHOLE, "torch.load(sys.argv[1] + '.ckpt')", "note"),
        (WHOLE._replace(calls=("posix.getcwd",)), "torch.load('runs/best_3.pt').eval()", "todo"),
        (PLAIN._replace(obstacle="is old"), "net.load_state_dict(torch.load('runs/best_3.pt'))", "todo"),
        (PLAIN._replace(stale=("renamed a",)), "net.load_state_dict(torch.load(sys.argv[1]))", "todo"),
        (SavedFile(PLAIN.path, problem="it is empty"), "net.load_state_dict(torch.load('runs/best_3.pt'))", "note"),
    ],
)
def test_the_file_decides(file, load, expected):
    assert answer("", load, saved=[file]) == expected


def test_current_code_is_not_held_to_files_that_it_does_not_name():
    assert answer("", "torch.load(sys.argv[1])", "2.6", [WHOLE, PLAIN._replace(obstacle="is old")]) is None


@pytest.mark.parametrize(
    "other",
    [
        "print(list(net.children()))",
        "print(hasattr(net, 'weight'))",
        "print(type(net) == torch.nn.Linear)",
        "print(getattr(net, 'weight' + '_g'))",
        "net.apply(torch.nn.utils.remove_weight_norm)",
        "for name, value in net.named_parameters(): net.state_dict()[name].copy_(value)",
        "import copy\ntorch.nn.utils.remove_weight_norm(copy.deepcopy(net))",
    ],
)
def test_weight_norm_stays_where_other_code_would_notice(other):
    done = rewrite(f"{START}torch.nn.utils.weight_norm(net)\n{other}\n", "1.8", select=["weight-norm"])
    assert (done.lines("todo"), done.lines("fixed")) == ([5], [])
