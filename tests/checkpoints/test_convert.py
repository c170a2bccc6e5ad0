"""`convert` on forms that need a project, on the oldest forms, and on files that are not what they seem."""

import json
import os
import struct

import pytest
import torch
from click.testing import CliRunner
from torch import nn

from migrate import api
from migrate.checkpoints import zip_file
from migrate.checkpoints.graph import Global, Made, Unreadable, ordered
from migrate.cli import cli
from tests.support.checkpoints import converted, floats, module, save_as_tar, save_graph, saved_by

DENSE = """import torch
from torch import nn
net = nn.Sequential()
for i in range(2):
    net.add_module('conv.%d' % (i + 1), nn.Linear(1, 1, bias=False))
own = net.state_dict()
own.update({key: value for key, value in torch.load('old.pt').items() if key in own})
net.load_state_dict(own)
"""


def keys_after(keys, code, tmp_path, **wishes):
    old = save_graph(ordered({key: floats(1) for key in keys.split()}), tmp_path / "old.pt")
    return " ".join(torch.load(converted(old, code, **wishes).output))


def test_the_tar_format_with_views_and_a_gpu(tmp_path):
    saved = torch.load(converted(save_as_tar(tmp_path / "old.pt")).output)
    saved["row"] += 10
    assert saved["weight"].tolist() == [[1, 2], [13, 14]]


def test_variables_and_the_oldest_tensors(tmp_path):
    variable, parameter = Global.of("torch.autograd.variable.Variable"), Global.of("torch.nn.parameter.Parameter")
    old = [
        Made(variable, (floats(1),), state=(True, False, None)),
        Made(parameter, (floats(2, device="cuda:1"),), state=(False, False, None)),
        Made(parameter, new=True, state=(floats(3), None, None, True, False)),
        Made(Global.of("torch.cuda.FloatTensor"), state=floats(4).args),
        floats(),
    ]
    saved = torch.load(converted(save_graph(old, tmp_path / "old.pt")).output)
    assert [each.tolist() for each in saved] == [[1], [2], [3], [4], []]
    assert [each.requires_grad for each in saved] == [True, False, True, False, False]
    assert [isinstance(each, nn.Parameter) for each in saved[:4]] == [False, True, True, False]


def test_the_oldest_modules(tmp_path):
    statistics = {"running_mean": floats(9), "running_var": floats(9)}
    affine, options = dict.fromkeys(["weight", "bias"]), {"eps": 0, "momentum": 0.1, "affine": False, "num_features": 1}
    layers = {
        "norm.1": module("torch.nn.modules.instancenorm.InstanceNorm1d", affine, statistics, **options),
        "up": module("torch.nn.modules.upsampling.Upsample", size=3, scale_factor=None, mode="linear"),
    }
    old = module("torch.nn.modules.container.Sequential", modules=layers), module("ours.Loss", size_average=False)
    code = "from torch import nn\nclass Base(nn.MSELoss): pass\nclass Loss(Base): pass\n"
    done = converted(save_graph(old[0], tmp_path / "old.pt"))
    net = torch.load(done.output, weights_only=False)
    assert net(torch.tensor([[[1.0, 3.0]]])).tolist() == [[[-1, 0, 1]]] and net.norm_1.running_mean is None
    added = converted(save_graph(old[1], tmp_path / "old.pt"), code)
    assert [each.what for each in added.alterations] == ["MSELoss.reduction"] and b"sum" in added.output.read_bytes()


@pytest.mark.parametrize(
    "keys, code, expected",
    [
        ("a.conv.1.weight a.conv.weight", DENSE, "a.conv_1.weight a.conv.weight"),
        ("conv.1.weight myconv.1.weight", "net.add_module('conv.' + str(i), x)", "conv_1.weight myconv.1.weight"),
        ("conv.0.weight conv.1.weight", "net.add_module('conv.1', x)", "conv.0.weight conv.1.weight"),
        ("conv.1.weight", "net.add_module('conv_1', x)", "conv.1.weight"),
        ("a.running_mean b.weight b.running_mean", "InstanceNorm2d(3), BatchNorm2d(3)", "b.weight b.running_mean"),
        ("b.weight b.running_mean", "nn.InstanceNorm2d(3, affine=True)", "b.weight"),
        ("b.weight b.running_mean", "nn.InstanceNorm2d(3, affine=True), nn.BatchNorm2d(3)", "b.weight b.running_mean"),
        ("a.running_mean", "partial(nn.InstanceNorm2d, track_running_stats=True)", "a.running_mean"),
        ("a.running_mean", "nn.BatchNorm2d(3, affine=False)", "a.running_mean"),
        ("a.weight_g a.weight_v", "nn.utils.weight_norm(x)", "a.weight_g a.weight_v"),
    ],
)
def test_keys_follow_the_project(keys, code, expected, tmp_path):
    assert keys_after(keys, code, tmp_path) == expected


@pytest.mark.filterwarnings("ignore:.*weight_norm")
@pytest.mark.parametrize("norm", ["weight_norm", "spectral_norm"])
def test_keys_of_a_norm_that_became_a_parametrization(norm, tmp_path):
    old, new = (getattr(home, norm)(nn.Linear(2, 2)).eval() for home in (nn.utils, nn.utils.parametrizations))
    torch.save(old.state_dict(), tmp_path / "old.pt")
    saved = torch.load(converted(tmp_path / "old.pt", f"from torch.nn.utils.parametrizations import {norm}").output)
    assert saved.keys() == new.state_dict().keys()
    new.load_state_dict(saved)
    torch.testing.assert_close(new(torch.ones(2)), old(torch.ones(2)))


def test_keys_can_be_renamed_by_hand_but_not_merged(tmp_path):
    assert keys_after("norm.1.weight", "", tmp_path, rename={"norm.1": "norm1"}) == "norm1.weight"
    with pytest.raises(Unreadable, match="both become"):
        keys_after("a.weight b.weight", "", tmp_path, rename={"a": "b"})


def test_weights_alone(tmp_path):
    net = nn.Sequential(nn.Linear(2, 3), nn.BatchNorm1d(3))
    net.register_buffer("unsaved", torch.ones(1), persistent=False)
    optimizer = torch.optim.SGD(net.parameters(), 1, 0.9)
    optimizer.state[net[0].bias]["momentum_buffer"] = torch.ones(3)
    torch.save({"net": net, "optimizer": optimizer.state_dict(), "where": os.getcwd}, tmp_path / "old.pt")
    torch.testing.assert_close(torch.load(converted(tmp_path / "old.pt", state_dict=True).output), net.state_dict())
    torch.save({"G": net.state_dict(), "D": net[0]}, tmp_path / "old.pt")
    assert torch.load(converted(tmp_path / "old.pt", state_dict=True).output).keys() == {"G", "D"}


def test_safetensors(tmp_path):
    grid = torch.arange(24.0).view(2, 3, 4)
    views = [torch.tensor([True]), grid, grid.permute(2, 0, 1), grid[1], grid[:, 1:, ::2], grid[0, 0].expand(2, 4)]
    views += [grid[0, 0, 1].expand(3), torch.tensor(7), torch.zeros(0, 2), grid.half().transpose(0, 1)]
    torch.save({str(number): view for number, view in enumerate(views)}, tmp_path / "old.pt")
    data = converted(tmp_path / "old.pt", name="new.safetensors").output.read_bytes()
    start = 8 + struct.unpack_from("<Q", data)[0]
    header = json.loads(data[8:start])
    for number, view in enumerate(views):
        first, last = header[str(number)]["data_offsets"]
        assert data[start + first : start + last] == view.numpy().tobytes() and first % view.itemsize == 0
        assert header[str(number)]["shape"] == list(view.shape)


def test_a_call_is_never_made_and_passed_on_only_with_trust(tmp_path):
    old = save_graph([floats(1), Made(Global.of("os.mkdir"), (str(tmp_path / "made"),))], tmp_path / "old.pt")
    with pytest.raises(Unreadable, match=r"would call os\.mkdir"):
        converted(old)
    assert converted(old, trust=True).refused == ("os.mkdir",) and not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    "content, message",
    [
        (b"", "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"),
        (b"\xef\xbb\xbf\r\n<!DOCTYPE html><title>404</title>", "HTML"),
        (b"weights = [1, 2, 3]\n", "none of the formats"),
        *(((release, kept), "cut short") for release in ("1.0-py2", "1.8-py3") for kept in (3, 400, -9)),
    ],
)
def test_a_file_that_is_no_checkpoint_is_named_as_what_it_is(content, message, tmp_path):
    if isinstance(content, tuple):
        content = saved_by(content[0], "weights", tmp_path).read_bytes()[: content[1]]
    (tmp_path / "old.pt").write_bytes(content)
    with pytest.raises(api.UsageError, match=f"old.pt: .*{message}"):
        api.convert(tmp_path / "old.pt", tmp_path / "new.pt", project=tmp_path)
    assert os.listdir(tmp_path) == ["old.pt"]


def test_nothing_is_lost_when_the_copy_is_wrong_or_is_the_file_itself(tmp_path, monkeypatch):
    old = saved_by("1.4-py3", "weights", tmp_path)
    before = old.read_bytes()
    (tmp_path / "link.pt").symlink_to(old)
    (tmp_path / "new.pt").write_text("earlier")
    with pytest.raises(Unreadable, match="another file"):
        converted(old, name="link.pt")
    write = zip_file.write
    monkeypatch.setattr(zip_file, "write", lambda root, stream: write(floats(1), stream))
    with pytest.raises(Unreadable, match="did not read back"):
        converted(old)
    assert (old.read_bytes(), (tmp_path / "new.pt").read_text(), len(os.listdir(tmp_path))) == (before, "earlier", 3)


def test_a_folder(tmp_path, monkeypatch):
    (runs := tmp_path / "runs" / "a b").mkdir(parents=True)
    saved_by("1.0-py2", "weights", runs, "last.pth.tar")
    (runs / "cut.pt").write_bytes(b"")
    (runs / "words.pkl").write_bytes(b"(lp0\n.")
    monkeypatch.chdir(tmp_path)
    done = CliRunner().invoke(cli, ["convert", "runs", "-o", "new"], standalone_mode=False)
    assert done.return_value == 2 and "3 of 3" in done.output
    assert "cut.pt: failed: it is empty" in done.output and "words.pkl: passed over" in done.output
    assert "net" in torch.load("new/a b/last.pth.tar")


def test_from_the_to_do_to_a_quiet_check(tmp_path):
    (tmp_path / "main.py").write_text(DENSE)
    old = save_graph(ordered({"conv.1.weight": floats(5), "conv.2.weight": floats(6)}), tmp_path / "old.pt")
    [todo] = api.apply(tmp_path, from_torch="0.3").having("todo")
    assert "`torch-migrate convert old.pt -o converted-old.pt`" in todo.message
    assert [each.message for each in api.preview(tmp_path).having("todo")] == [todo.message]
    [done] = api.convert(old, tmp_path / "new.pt", project=tmp_path)
    assert list(torch.load(done.output.replace(old))) == ["conv_1.weight", "conv_2.weight"]
    assert api.preview(tmp_path).exit_status == 0
    saved_by("1.8-py3", "run", tmp_path)
    assert "holds argparse.Namespace" in api.preview(tmp_path).having("todo")[0].message


@pytest.mark.parametrize("release, allowance", [("1.8-py3", "safe_globals"), ("1.0-py2", "encoding='latin1'")])
def test_the_port_loads_the_file_beside_it(release, allowance, tmp_path, monkeypatch):
    saved_by(release, "run", tmp_path)
    (tmp_path / "main.py").write_text("import torch\nsaved = torch.load('old.pt')\n")
    assert api.apply(tmp_path, from_torch="1.8").exit_status == 0
    monkeypatch.chdir(tmp_path)
    exec(port := (tmp_path / "main.py").read_text(), names := {})
    assert allowance in port and names["saved"]["mean"].tolist() == [[-1.5, 2.25]]
