"""An instance-style Function and its uses in other files change together, or not at all."""

from tests.support.rewriting import rewrite
from tests.support.running import run_script

FUNCTION = """
from torch.autograd import Function


class Product(Function):
    def __init__(self, matrix):
        self.matrix = matrix

    def forward(self, x):
        return self.matrix.mv(x)

    def backward(self, grad):
        return self.matrix.t().mv(grad) if self.needs_input_grad[0] else None
"""
USES = """
import torch
import ops
from ops import Product as Times

x = torch.ones(2, requires_grad=True)
matrix = torch.eye(2) * 2
double = Times(matrix)
matrix = torch.eye(2) * 3
ops.Product(matrix)(double(x)).sum().backward()
print(x.grad.tolist())
"""


def test_uses_in_another_file_keep_their_gradients(tmp_path):
    for path, text in rewrite({"ops.py": FUNCTION, "main.py": USES}, "1.0").texts.items():
        (tmp_path / path).write_text(text)
    ran = run_script(tmp_path)
    assert (ran.stdout, ran.stderr) == ("[6.0, 6.0]\n", "")


def test_one_use_that_cannot_change_leaves_every_file_alone():
    files = {"ops.py": FUNCTION, "main.py": USES + "double.matrix = matrix\n"}
    done = rewrite(files, "1.0", select=["legacy-function"])
    assert done.texts == files
    assert done.lines("todo") == [5]


def test_cleared_flag_of_a_value_whose_volatility_was_not_seen_is_reported():
    text = """
        from torch import nn

        def target_of(following):
            wanted = nn.Linear(1, 1)(following)
            wanted.volatile = False
            return wanted
    """
    assert rewrite(text).lines("todo", "volatile-flag") == [6]
    assert "wanted = wanted.detach()" in rewrite(text, unsafe=True).text
