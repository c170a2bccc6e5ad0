"""What real releases saved gives, once converted, the numbers that they computed."""

import warnings

import pytest
import torch
from torch import nn, optim

from migrate.checkpoints.finding import look_into
from migrate.checkpoints.layers import Layers
from tests.support.checkpoints import RELEASES, converted, saved_by
from tests.support.rewriting import project_of

each_release = pytest.mark.parametrize("release", RELEASES)
OTHER_FORMULAS = ("CosineEmbedding", "GaussianNLL", "Pairwise", "Triplet")
"""Their functions have changed for inputs of more than two dimensions, which is no matter of the file."""


def loaded(path, **options):
    with warnings.catch_warnings(action="error"):
        return torch.load(converted(path).output, **options)


@each_release
def test_whole_layers(release, tmp_path):
    layers = loaded(saved_by(release, "layers", tmp_path), weights_only=False)
    assert len(layers) > 70
    wrong = []
    for name, (layer, inputs, expected) in layers.items():
        try:
            if not name.startswith(OTHER_FORMULAS):
                with warnings.catch_warnings(action="ignore"):
                    output = layer(*inputs)
                first = output[0] if isinstance(output, tuple) else output
                torch.testing.assert_close(first, expected, rtol=1e-4, atol=1e-4, equal_nan=True)
            repr(layer.double()), layer.load_state_dict(layer.state_dict())
        except Exception as error:
            wrong.append(f"{name}: {error!r:.200}")
    assert not wrong, "\n".join(wrong)


def third_step(optimizer):
    parameter = optimizer.param_groups[0]["params"][0]
    optimizer.zero_grad()
    (parameter**4).sum().backward()
    optimizer.step()
    return parameter.detach()


@each_release
def test_optimizers_go_on_where_they_stopped(release, tmp_path):
    for name, (whole, state, expected) in loaded(saved_by(release, "optimizers", tmp_path), weights_only=False).items():
        if name == "NAdam":  # its formula was corrected after the last of these releases
            continue
        fresh = getattr(optim, name)([nn.Parameter(whole.param_groups[0]["params"][0].detach().clone())], lr=1)
        fresh.load_state_dict(torch.utils._pytree.tree_map_only(torch.Tensor, torch.clone, state))
        for optimizer in (whole, fresh):
            torch.testing.assert_close(third_step(optimizer), expected, msg=name)


@each_release
@pytest.mark.filterwarnings("ignore:.*weight_norm")
def test_weights_open_plainly_and_still_share_memory(release, tmp_path):
    saved = loaded(saved_by(release, "weights", tmp_path), mmap=True)
    net = nn.Sequential(nn.Linear(2, 3), nn.BatchNorm1d(3), nn.utils.weight_norm(nn.Linear(3, 1))).eval()
    net.load_state_dict(saved["net"])
    torch.testing.assert_close(net(torch.ones(1, 2)), saved["output"])
    grid, transposed, corner, rows, halves, empty = saved["views"]
    grid[2, 2] = -1
    assert corner.tolist() == [[4, 6], [8, -1]] and transposed[2, 2] == -1 and rows.stride() == (0, 1)
    assert halves.dtype == torch.half and empty.shape == (0,) and saved["net"]._metadata["1"] == {"version": 2}
    assert grid.data_ptr() % 64 == 0


@each_release
def test_numpy_values_and_text(release, tmp_path):
    saved = loaded(saved_by(release, "run", tmp_path), weights_only=False)
    assert saved["options"].site == "café" and saved["best"] == 0.1 and saved["mean"].tolist() == [[-1.5, 2.25]]


@each_release
@pytest.mark.parametrize("kind", ["layers", "optimizers", "weights", "run"])
def test_a_look_foretells_the_safe_loader(release, kind, tmp_path):
    old, layers = saved_by(release, kind, tmp_path), Layers(project_of(""))
    new = converted(old).output
    for path in (old, new):
        seen = look_into(path, path.name, layers)
        try:
            torch.load(path)
        except Exception:
            assert seen.refused or seen.obstacle
        else:
            assert not (seen.refused or seen.obstacle)
        assert not seen.calls and not seen.problem
    assert not (seen.needs_converting or seen.obstacle or seen.binary_strings)
    names = {name for name in seen.refused if not name.startswith("numpy.dtypes.")}
    assert names == set(torch.serialization.get_unsafe_globals_in_checkpoint(new))
