"""Edits of schedulers and optimizers that depend on other files."""

from tests.support.rewriting import rewrite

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
