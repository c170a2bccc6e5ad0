"""The emulated original reads what real releases saved, unconverted, and computes what they did."""

import pytest

from fixers.releases.era import Era
from tests.support.checkpoints import save_as_tar, saved_by

MAIN = """
import torch
for name, (layer, inputs, expected) in torch.load('layers.pt').items():
    if not name.startswith(('CosineEmbedding', 'GaussianNLL', 'Pairwise', 'Triplet')):
        output = layer(*inputs)
        output = output[0] if isinstance(output, tuple) else output
        if not torch.allclose(output, expected, 1e-4, 1e-4, equal_nan=True):
            print(name)
for name, (optimizer, state, expected) in torch.load('optimizers.pt').items():
    parameter = optimizer.param_groups[0]['params'][0]
    optimizer.zero_grad()
    (parameter ** 4).sum().backward()
    steps = optimizer.state[parameter].get('step')
    optimizer.step()
    if not torch.allclose(parameter, expected) or name == 'Adam' and repr(steps) != '2':
        print(name)
print(torch.load('zoo.pt', map_location='cpu')['row'].tolist())
"""


@pytest.mark.parametrize("release, era", [("1.0-py2", Era((1, 0), (3, 6))), ("1.8-py3", Era((1, 8), (3, 8)))])
def test_whole_layers_and_optimizers(run_folder, tmp_path, release, era):
    for kind in ("layers", "optimizers"):
        saved_by(release, kind, tmp_path, f"{kind}.pt")
    save_as_tar(tmp_path / "zoo.pt")
    (tmp_path / "main.py").write_text(MAIN)
    assert run_folder(tmp_path, era).split("\n") == ["[3.0, 4.0]", ""]


def test_the_last_value_stays_in_an_expanded_buffer(run_folder, tmp_path):
    (tmp_path / "main.py").write_text(
        "import torch\nnet = torch.nn.Module()\nnet.register_buffer('b', torch.zeros(1).expand(3))\n"
        "net.load_state_dict({'b': torch.tensor([1., 2, 3])})\nprint(net.b.tolist())\n"
    )
    assert run_folder(tmp_path, Era((1, 0), (3, 6))) == "[3.0, 3.0, 3.0]\n"  # as on the real release
