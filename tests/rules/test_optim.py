"""Edits of schedulers and optimizers that depend on other files."""

import pytest

from tests.support.rewriting import rewrite

SCALED = "scaler.step(solver)"
ENGINE = """
def train(epoch, optimizer, scheduler):
    scheduler.step()
    optimizer.step()
"""
MAIN = """
import torch
from engine import train

optimizer = torch.optim.SGD([torch.ones(1)], lr=1)
scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 2)
for number in range(1, 5):
    train(number, optimizer, scheduler)
"""


def engine_after(main):
    return rewrite({"engine.py": ENGINE, "main.py": main}, "1.0").texts["engine.py"]


def test_step_moves_to_the_end_of_a_helper():
    assert engine_after(MAIN).endswith(":\n    optimizer.step()\n    scheduler.step()\n")


def test_first_step_is_skipped_where_the_caller_reads_the_rate():
    after = engine_after(MAIN + "    print(optimizer.param_groups[0]['lr'])\n")
    assert after.endswith("    if epoch > 1:\n        scheduler.step()\n    optimizer.step()\n")


def test_own_zero_grad_takes_the_flag_that_an_unknown_optimizer_is_given():
    files = {
        "wrapper.py": "class Wrapper:\n    def zero_grad(self):\n        pass\n",
        "main.py": "def clear(make, p):\n    make([p]).zero_grad()\n    return p.grad\n",
    }
    texts = rewrite(files, "1.4").texts
    assert "zero_grad(set_to_none=False)" in texts["main.py"]
    assert "def zero_grad(self, set_to_none=False):" in texts["wrapper.py"]


@pytest.mark.parametrize("clear, step", [("solver", "solver.step()"), ("net", "solver.step()"), ("solver", SCALED)])
def test_optimizer_of_unknown_class_is_known_by_its_use(clear, step):
    text = f"""
        import torch

        def train(net, solver, a, b, data):
            scaler = torch.cuda.amp.GradScaler()
            for i, x in enumerate(data):
                {clear}.zero_grad()
                loss = torch.nn.Parameter(a).sum() if i % 2 else torch.nn.Parameter(b).sum()
                loss.backward()
                {step}
    """
    assert f"{clear}.zero_grad(set_to_none=False)" in rewrite(text, "1.8").text


def test_scheduler_of_unknown_class_is_known_by_its_use():
    text = """
        def train(solver, decay, losses):
            for loss in losses:
                decay.step()
                loss.backward()
                solver.step()
    """
    assert rewrite(text, "1.0").lines("todo", "scheduler-step") == [4]
