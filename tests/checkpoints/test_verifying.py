"""Checkpoints in a whole verification."""

from migrate import api
from migrate.checkpoints.graph import ordered
from tests.checkpoints.test_convert import DENSE
from tests.support.checkpoints import floats, save_graph
from tests.support.verifying import verify_edit

OPTIONS = {"run": "python main.py", "speed": False, "seeds": 1}


def test_the_port_gets_a_converted_copy(tmp_path):
    (tmp_path / "main.py").write_text(DENSE.replace("1, 1, bias=False", "1, 1") + "print(net(torch.ones(1, 1)))\n")
    old = save_graph(ordered({"conv.1.bias": floats(5), "conv.2.bias": floats(6)}), tmp_path / "old.pt")
    before = old.read_bytes()
    api.apply(tmp_path, from_torch="0.3")
    found = api.verify(tmp_path, **OPTIONS).verification
    assert found.verdict == "equivalent" and any("converted copy of old.pt" in note for note in found.notes)
    assert old.read_bytes() == before


def test_a_parameter_that_one_side_does_not_load(tmp_path):
    source = "import torch\nnet = torch.nn.Linear(1, 1)\nnet.load_state_dict({'bias': torch.ones(1)}, False)\n"
    found = verify_edit(tmp_path, source, "'bias'", "'b'", seeds=1)
    assert (found.verdict, found.first_difference.line) == ("differs", 3) and "loads values into bias" in found.reason
