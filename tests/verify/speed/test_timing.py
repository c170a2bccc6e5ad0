"""Whole measurements, on clocks that only the programs move, so that every figure is exact."""

import os
import sys
from pathlib import Path

import pytest

from fixers.releases.era import Era
from migrate.project.settings import Options
from migrate.project.tree import Tree
from migrate.verify.request import Request
from migrate.verify.running.runtime import open_bench
from migrate.verify.speed import rounds, sides
from migrate.verify.speed.laps import NotTimed, warm_laps
from migrate.verify.speed.lines import moved_lines
from migrate.verify.speed.measuring import measure_speed
from migrate.verify.speed.statistics import totals
from tests.support.verifying import LEGACY_PYTHON, write_project

STUB = Path(__file__).parents[2] / "fixtures" / "speed" / "stub"

TRAINING = """
import torch
from torch.utils.data import DataLoader

class Rows(object):
    def __len__(self):
        return 20
    def __getitem__(self, index):
        torch.spend(10)  # data

class Net(torch.nn.Module):
    def forward(self):
        torch.spend(10)  # forward

class Descent(torch.optim.Optimizer):
    def step(self):
        torch.spend(10)  # optimizer

model, optimizer = Net(), Descent()
for number, batch in enumerate(DataLoader(Rows())):
    model()
    torch.autograd.backward()
    optimizer.step()
"""


def workspace_of(home, before, after, run="python main.py", **options):
    trees = Tree(write_project(home / "before", before)), Tree(write_project(home / "after", after))
    options = Options(run=run, **{"legacy_python": sys.executable, **options})
    return open_bench(Request(*trees, Era((1, 0), (3, 6)), options), lambda line: None)


@pytest.fixture
def timed(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(STUB))

    def measure(before, after, **options):
        with workspace_of(tmp_path, before, after, **options) as bench:
            return measure_speed(bench, bench.original(), bench.port(), before != after)

    return measure


@pytest.mark.parametrize("phase", ["data", "forward", "optimizer"])
def test_a_slowdown_is_found_with_its_phase_and_line(timed, phase):
    speed = timed(TRAINING, TRAINING.replace(f"# {phase}", f"# {phase}\n        torch.spend(8)"))
    assert (speed.overall.verdict, speed.changed_most) == ("slower", phase)
    assert speed.overall.ratio == pytest.approx(1 / 1.2)
    assert [(line.code, line.phase, line.original) for line in speed.lines] == [("torch.spend(8)", phase, 0)]
    assert TRAINING.splitlines()[speed.lines[0].line - 1].endswith(f"# {phase}")


def test_start_up_and_warm_up_stay_out_of_the_ratio(timed):
    port = TRAINING.replace("model, optimizer =", "torch.spend(3000)\nmodel, optimizer =")
    speed = timed(TRAINING, port.replace("    model()", "    model()\n    torch.spend(500 * (number == 0))"))
    report = speed.to_json()
    assert (report["verdict"], report["ratio"], report["steps"]) == ("same", 1, 18)
    assert report["low"] < 1 < report["high"]
    assert speed.startup.port > 5 and speed.startup.original > 2
    assert min(speed.peak_memory) > 1 << 20


def test_queued_work_is_charged_to_the_line_that_queued_it(timed):
    on_device = TRAINING.replace("class Rows", "torch.cuda._initialized = True\nclass Rows")
    on_device = on_device.replace("    model()", "    torch.Tensor().cuda()\n    model()")
    speed = timed(on_device.replace("spend(10)  # f", "launch(30)  # f"), on_device)
    assert (speed.overall.verdict, speed.changed_most, speed.device) == ("faster", "forward", "cuda")
    assert speed.lines[0].code.endswith("# forward")
    assert speed.phases["transfer"] == pytest.approx((0.054, 0.054))


def test_an_endless_loop_is_cut_off(timed):
    endless = TRAINING.replace("return 20", "return 10 ** 9")
    speed = timed(endless, endless.replace("spend(10)  # f", "spend(50)  # f"))
    assert speed.overall.ratio == pytest.approx(0.5, abs=0.01)
    assert "Only the first" in speed.caveats[0]


def test_steps_end_the_run(timed):
    assert timed(TRAINING, TRAINING, steps=12).steps == 10


def test_a_side_that_fails_does_not_hold_up_the_other(timed):
    with pytest.raises(NotTimed, match="the port failed with status 1: KeyError"):
        timed(TRAINING, "raise KeyError")


def test_the_sides_never_work_at_once(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(STUB))
    diary = tmp_path / "diary"
    marking = f"for mark in 'SIDE': print(mark, end='', file=open({str(diary)!r}, 'a'), flush=True)"
    writes = TRAINING.replace("# forward", f"\n        {marking}")
    with workspace_of(tmp_path, writes.replace("SIDE", "()"), writes.replace("SIDE", "[]")) as bench:
        rounds.run_round(bench, {"original": bench.original(), "port": bench.port()})
    text = diary.read_text()
    assert (text.count("()"), text.count("[]"), len(text)) == (20, 20, 80)


def test_the_release_is_told_from_the_rewrite(timed, tmp_path, monkeypatch):
    old = tmp_path / "old-python"
    old.write_text(f'#!/bin/sh\nRELEASE_COST=40 exec {sys.executable} "$@"\n')
    old.chmod(0o755)
    before = "import os" + TRAINING.replace("spend(10)  # d", "spend(10 + int(os.getenv('RELEASE_COST', 0)))  # d")
    after = before.replace("spend(10)  # f", "spend(20)  # f")
    for answers in ([True], [False, True]):
        monkeypatch.setattr(sides, "_agree", lambda *_, answers=answers: answers.pop(0))
        speed = timed(before, after, legacy_python=str(old))
        assert (speed.overall.verdict, speed.release.verdict, speed.rewrite.verdict) == ("faster", "faster", "slower")
        assert speed.release.ratio * speed.rewrite.ratio == pytest.approx(80 / 50)


REAL = """
import sys
import torch

now = [0.0]
sys.modules["_torch_migrate_probe.timing.clock"].CLOCK.now = lambda: now[0]

def spend(milliseconds):
    now[0] += milliseconds / 1000.0

import torch.utils.data

class Rows(torch.utils.data.Dataset):
    def __len__(self):
        return 12
    def __getitem__(self, index):
        now[0] += 0.001
        return torch.ones(2)

model = torch.nn.Sequential(torch.nn.Linear(2, 1))
model[0].register_forward_hook(lambda *_: spend(2))
model[0].weight.register_hook(lambda _: spend(3))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for batch in torch.utils.data.DataLoader(Rows()):
    def closure():
        spend(4)
        model(batch).sum().backward()
    optimizer.step(closure)
    spend(5)
"""


def test_phases_and_lines_on_real_torch(tmp_path):
    slower = REAL.replace("0.001", "0.006")
    with workspace_of(tmp_path, REAL, slower, legacy_python=LEGACY_PYTHON or sys.executable) as bench:
        timings = rounds.run_round(bench, {"original": bench.original(), "port": bench.port()}, lines=True)
        laps = warm_laps(list(timings.values()))
        # Old releases run the backward hook in a thread of their own, so its line seems to move too, by less.
        moved = moved_lines([bench.request.original, bench.request.port], laps, faster=False)[0]
    for side, data in zip(laps, (0.01, 0.06)):
        expected = {"data": data, "forward": 0.02, "backward": 0.03, "optimizer": 0.04, "other": 0.05}
        assert dict(totals([side])[0]) == pytest.approx(expected)
    assert (moved.code, moved.phase) == ("now[0] += 0.006", "data")


def test_threads_are_fixed(tmp_path, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    program = f"import os\nassert os.environ['MKL_NUM_THREADS'] == '{max(1, os.cpu_count() // 2)}'"
    with workspace_of(tmp_path, program, program) as bench:
        assert rounds.run_round(bench, {"port": bench.port()})["port"].laps
