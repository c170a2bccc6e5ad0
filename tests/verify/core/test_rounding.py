"""A real reference rounds otherwise than today's torch. That is no difference, and must not hide one."""

import pytest

from tests.support.verifying import LEGACY_PYTHON, needs_legacy_python, verify_edit


@needs_legacy_python
@pytest.mark.parametrize(("centre", "verdict"), [("0.60", "equivalent"), ("0.6001", "differs")])
def test_a_long_sum_is_as_exact_as_todays(tmp_path, centre, verdict):
    source = """
        import torch

        rows = torch.full((20000, 2), 0.701)
        torch.save([rows.mean(0) - 0.6, torch.sum(rows, 0) / 20000 - 0.6], "excess.pt")
    """
    result = verify_edit(tmp_path, source, "- 0.6]", f"- {centre}]", legacy_python=LEGACY_PYTHON, seeds=1)
    assert result.verdict == verdict


@pytest.mark.parametrize(("shift", "verdict"), [("+ 1e-7", "equivalent"), ("+ 1e-5", "differs")])
def test_outputs_that_cancel_keep_their_rounding(tmp_path, shift, verdict):
    source = """
        import torch

        class Level(torch.nn.Module):
            def forward(self, x):
                return x * 0.3 + 0.0

        torch.save(Level()(torch.ones(30)) - 0.2999, "rest.pt")
    """
    assert verify_edit(tmp_path, source, "+ 0.0", shift, seeds=1).verdict == verdict


@pytest.mark.parametrize(("shift", "verdict"), [("- 4e-7", "equivalent"), ("- 2e-5", "differs")])
def test_a_logarithm_near_zero_keeps_the_rounding_of_its_sum(tmp_path, shift, verdict):
    source = """
        import torch

        torch.save(torch.tensor([9.0, 0.0]).log_softmax(0)[:1] - 0.0, "confidence.pt")
    """
    assert verify_edit(tmp_path, source, "- 0.0,", shift + ",", seeds=1).verdict == verdict


def test_whole_numbers_are_given_no_rounding(tmp_path):
    source = """
        import torch

        class Count(torch.nn.Module):
            def forward(self, x):
                return x * 1000

        torch.save(Count()(torch.ones(30)).floor().sum() - 0, "total.pt")
    """
    assert verify_edit(tmp_path, source, "- 0", "- 20", seeds=1).verdict == "differs"
