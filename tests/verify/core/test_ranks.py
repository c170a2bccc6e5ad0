"""Training in two processes, on the loopback interface."""

import pytest

from tests.support.verifying import verify_edit

TRAINING = """
import os, sys
import torch
import torch.distributed as dist
import torch.multiprocessing as mp
from torch import nn

def work(rank, device):
    os.environ.setdefault("MASTER_ADDR", "127.0.0.1")
    os.environ.setdefault("MASTER_PORT", "29500")
    dist.init_process_group("nccl" if device == "cuda" else "gloo", rank=rank, world_size=2)
    model = nn.Sequential(nn.Linear(3, 2), nn.BatchNorm1d(2)).to(device)
    net = nn.parallel.DistributedDataParallel(model, device_ids=[rank] if device == "cuda" else None)
    optimizer = torch.optim.SGD(net.parameters(), 0.1, momentum=0.9)
    for step in range(int(sys.argv[3])):
        batch = torch.randn(4, 3) + 0 * rank
        optimizer.zero_grad()
        loss = net(batch).exp().mean()
        loss.backward()
        optimizer.step()
        total = loss.detach().clone()
        dist.all_reduce(total)
        assert total != 2 * loss, "the ranks drew the same batch"
        print("rank", rank, "loss", loss.item())
    dist.destroy_process_group()

def seeded(rank, device):
    torch.manual_seed(rank)
    work(rank, device)

if __name__ == "__main__":
    start = seeded if sys.argv[1] == "fork" else work
    mp.start_processes(start, args=(sys.argv[2],), nprocs=2, start_method=sys.argv[1])
"""
FAITHFUL = "torch.randn(4, 3)", "torch.empty(4, 3).normal_()"


def verdict_of(home, edit, run, **options):
    return verify_edit(home, TRAINING, *edit, run=run, seeds=1, timeout=300, **options)


def test_both_sides_may_name_one_port_and_every_rank_makes_its_steps(tmp_path):
    found = verdict_of(tmp_path, FAITHFUL, "python main.py spawn cpu 1000000", steps=5)
    assert (found.verdict, found.steps) == ("equivalent", 5), found.reason


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (("0 * rank", "torch.eye(4, 3) * rank"), "on rank 1, the"),
        (("0 * rank", "0 / (1 - rank)"), "on rank 1 with Zero"),
    ],
    ids=["value", "failure"],
)
def test_a_mistake_is_put_on_its_rank(tmp_path, edit, words):
    difference = verdict_of(tmp_path, edit, "python main.py fork cpu 2").first_difference
    assert words in difference.message
    assert difference.line in (15, 17)


def test_ranks_that_the_shell_starts_run_on_the_simulated_device(tmp_path):
    run = " | ".join(f"python -c \"import main; main.work({rank}, 'cuda')\" - - 2 >> {rank}.txt" for rank in (0, 1))
    found = verdict_of(tmp_path, FAITHFUL, run, device="simulated")
    assert (found.verdict, found.steps) == ("equivalent", 2), found.reason
    assert any("gloo in place of NCCL" in note for note in found.notes)
