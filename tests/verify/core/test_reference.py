"""A verdict against an emulated original claims only what the emulation can stand for."""

from fixers.releases.era import Era
from tests.support.verifying import verify_pair

EMULATED = {"legacy_python": None, "seeds": 1}
TIES = """
    import torch
    loss = torch.tensor([0.0] * 12 + [3, 1, 2])
    rank = loss.sort(descending=True)[1].sort()[1]
    print(loss[rank < 2].sum().item(), torch.randint(0, 1, (1,), dtype=None).sum().item() == 0)
"""


def test_an_order_of_equal_values_that_reaches_no_result_costs_nothing(tmp_path):
    result = verify_pair(tmp_path, TIES, TIES, era=Era((0, 4), (3, 6)), **EMULATED)

    assert (result.verdict, result.assumed) == ("equivalent", ("randint-integers",))
    assert result.reason.endswith("This rests on 1 assumed change: randint-integers.")


def test_a_port_that_may_make_up_for_what_is_not_emulated_is_neither_passed_nor_blamed(tmp_path):
    before = "import torch\nprint(torch.zeros(20).sort()[1].tolist())\n"
    after = "import torch\nprint(torch.zeros(20).sort(stable=True)[1].flip(0).tolist())\n"

    result = verify_pair(tmp_path, before, after, **EMULATED)

    assert result.verdict == "inconclusive" and result.first_difference
    assert "`Tensor.sort` at main.py:2" in result.reason and "--legacy-env" in result.reason


TRAINING = """
    import torch
    from torch import nn
    net = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Linear(4, 4, False), nn.BatchNorm1d(4))
    # start
    optimizer = torch.optim.Adam(net.parameters())
    for step in range(1, 4):
        optimizer.zero_grad()
        net(torch.randn(5, 3)).abs().mean().backward()
        # step
        optimizer.step()
"""


def test_a_port_that_restores_aligned_changes_by_hand_is_faithful(tmp_path):
    after = TRAINING.replace("# start", "for layer in net[1::2]: nn.init.uniform_(layer.weight)")
    after = after.replace("# step", "optimizer.param_groups[0]['eps'] = 1e-8 / (1 - 0.999**step) ** 0.5")

    result = verify_pair(tmp_path, TRAINING, after, **EMULATED)

    assert result.verdict == "equivalent", result.reason
    assert sum("The port itself restores" in note for note in result.notes) == 2
