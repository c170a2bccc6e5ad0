"""Edits that only make sense together are one finding."""

from tests.support.fixtures import FOLDER, read
from tests.support.rewriting import rewrite


def test_narrowing_a_test_of_the_class_brings_the_edit_of_the_loop_that_other_tensors_reach():
    done = rewrite(read(FOLDER / "tensor-iteration" / "narrowed.before.py"), select=["tensor-class"])
    assert len(done.plan.fixed) == 1
    assert "torch.FloatTensor" in done.text and "thing.tolist()" in done.text
