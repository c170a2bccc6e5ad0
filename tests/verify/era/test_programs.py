"""What real programs rely on still works under the layer, and what cannot be emulated is said."""

import pickle
import re
from textwrap import dedent

import pytest

from fixers.releases.era import Era

TORCH_0_3, TORCH_1_0, PYTHON_2 = Era((0, 3), (3, 6)), Era((1, 0), (3, 6)), Era((1, 0), (2, 7))
HEAD = "import torch\nfrom torch import nn\nfrom torch.autograd import Variable\nimport torch.nn.functional as F\n"


@pytest.fixture
def run(tmp_path, run_folder):
    def run(era, main, **files):
        for name, text in {"main": HEAD + dedent(main), **files}.items():
            path = tmp_path / f"{name.replace('___', '/')}.py"
            path.parent.mkdir(exist_ok=True)
            path.write_text(dedent(text))
        return run_folder(tmp_path, era).strip()

    return run


def events(folder, kind):
    found = []
    for path in folder.glob("*.events"):
        with path.open("rb") as stream:
            while stream.peek(1):
                found.append(pickle.load(stream))
    return [event for event in found if event["kind"] == kind]


def notes(folder):
    return [event["text"] for event in events(folder, "note")]


def test_frames_classes_and_private_names(run):
    main = """
        import collections, sys
        class Net(nn.Module):
            __scale = [2]
            def __init__(self):
                super().__init__()
                self.__scale[0] += 1
                self.__count = 0
                self.__count += 1
            def forward(self, x: "torch.Tensor"):
                return f"{x.data.sum() * self.__scale[0]:.1f} {self.__count} {sorted(locals())}"
        print(Net()(Variable(torch.ones(2))), sys._getframe().f_lineno, collections.namedtuple('P', 'a').__module__)
    """
    assert run(TORCH_0_3, main) == "6.0 1 ['self', 'x'] 16 __main__"


def test_models_and_variables_survive_pickling_and_copying(run):
    main = """
        import copy, pickle
        net = nn.Sequential(nn.Linear(2, 2))
        net.drop, net.state = F.dropout, Variable(torch.ones(2), volatile=True)
        torch.save((net, net.state.data), 'net.pt')
        for twin in torch.load('net.pt')[0], copy.deepcopy(net), pickle.loads(pickle.dumps(net)):
            print(twin.drop(twin.state).data.tolist(), twin(twin.state).volatile)
    """
    assert run(TORCH_0_3, main).splitlines() == ["[1.0, 1.0] True"] * 3


def test_loader_workers_have_the_old_behaviour(run):
    main = """
        class Halves(torch.utils.data.Dataset):
            def __len__(self): return 4
            def __getitem__(self, index): return torch.LongTensor([index]) / 2
        print([batch.view(-1).tolist() for batch in torch.utils.data.DataLoader(Halves(), 2, num_workers=1)])
    """
    assert run(TORCH_1_0, main) == "[[0, 0], [1, 1]]"


def test_pytest_collects_and_explains_assertions(run, monkeypatch):
    tests = """
        import pytest, torch
        @pytest.mark.parametrize('n', [6, 7])
        def test_half(n, monkeypatch):
            monkeypatch.setattr(torch, 'answer', 3, raising=False)
            assert (torch.tensor(n) / 2).item() == pytest.approx(torch.answer)
        def test_wrong():
            assert 1 + 1 == 3
    """
    main = """
        import os, pytest
        os.environ['PYTEST_DISABLE_PLUGIN_AUTOLOAD'] = '1'
        pytest.main(['-q', '-p', 'no:cacheprovider', 'test_half.py'])
    """
    printed = run(TORCH_1_0, main, test_half=tests)
    assert "1 failed, 2 passed" in printed and "test_half.py:8: AssertionError" in printed


def test_torch_itself_and_patches_of_it_keep_working(run):
    main = """
        import sys
        from torchvision import models
        old = F.grid_sample
        F.grid_sample = lambda *args: old(*args) + 1
        print(F.grid_sample(torch.ones(1, 1, 2, 2), torch.ones(1, 1, 1, 2)).item())
        real = sys.modules['torch']
        print(hasattr(real, 'gesv'), real.div(torch.tensor(1), 2).item(), 'resnet18' in models.__dict__)
    """
    assert run(TORCH_1_0, main).split() == ["2.0", "False", "0.5", "True"]


def test_python_2_imports_from_beside_the_module(run):
    files = {
        "pkg_____init__": "",
        "pkg___string": "half = 7 / 2",
        "pkg___old": "import string\nfrom string import *",
        "pkg___new": "from __future__ import absolute_import, division\nimport string\nhalf = 7 / 2",
    }
    main = "from pkg import old, new\nprint old.string.half, old.half, new.half, new.string.digits[-1]"
    assert run(PYTHON_2, main, **files) == "3 3 3.5 9"


def test_star_imports_bring_old_names_and_leave_builtins(run):
    assert run(TORCH_1_0, "from numpy import *\nprint(max(2, 5), product([2, 3]), float is type(1.))") == "5 6 True"


def test_a_module_imported_by_name_is_the_old_one(run):
    assert run(TORCH_1_0, "import importlib\nprint(importlib.import_module('torch').full((1,), 1))") == "tensor([1.])"


def test_versions(run):
    main = """
        import torchvision
        from torch import __version__
        print(f"{torch.__version__}", torch.__version__ == '0.3.0.post4', __version__[:3], torchvision.__version__)
    """
    assert run(TORCH_0_3, main) == "0.3.0.post4 True 0.3 0.2.0"


def test_0_3_kinds_inside_functions_hooks_and_shuffles(run):
    main = """
        import random
        class Double(torch.autograd.Function):
            @staticmethod
            def forward(ctx, x):
                ctx.save_for_backward(x)
                print(type(x.sum()).__name__, type((x[:1] * 2)[0]).__name__)
                return x * 2
            @staticmethod
            def backward(ctx, grad):
                print(type(grad).__name__, type(ctx.saved_tensors[0]).__name__)
                return grad * 2
        x = Variable(torch.ones(2), requires_grad=True)
        x.register_hook(lambda grad: print(grad.sum().data[0]))
        Double.apply(x).sum().backward()
        order = torch.arange(0, 50)
        random.shuffle(order)
        print(sorted(order) == list(range(50)))
    """
    assert run(TORCH_0_3, main).split() == ["float", "float", "Variable", "FloatTensor", "4.0", "True"]


def test_0_4_scalars_and_defaults(run):
    main = "print(torch.ones(2).sum().data[0].item(), F.dropout(torch.ones(99)).min(), torch.randint(1, (1,)))"
    assert run(Era((0, 4), (3, 6)), main) == "2.0 tensor(1.) tensor([0.])"


def test_todays_era_changes_nothing(run):
    main = "x = torch.tensor([7, -7])\nprint((x / 2).tolist(), (x // 2).tolist(), (x > 0).dtype, torch.full((1,), 1))"
    assert run(Era((2, 14), (3, 11)), main) == "[3.5, -3.5] [3, -4] torch.bool tensor([1])"


def test_an_empty_batch_fails_as_it_did(run):
    with pytest.raises(AssertionError, match="result of slicing is an empty tensor"):
        run(TORCH_0_3, "torch.ones(4, 2)[4:8]")


def test_what_is_not_emulated_is_noted_with_its_line(run, tmp_path):
    main = """
        torch.tensor([1., 2., 3.]).topk(2)
        torch.ones(4).topk(1)
        torch.unique(torch.tensor([2, 1]))
        eval('torch.tensor(7) / 2')
    """
    run(TORCH_1_0, main)
    assert [event["site"] for event in events(tmp_path, "unmatched")] == [("main.py", 7), ("main.py", 8)]
    assert [re.match(r"main.py:(\d+): ", note)[1] for note in notes(tmp_path)] == ["9"]
