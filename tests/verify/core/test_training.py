"""Whole verifications of programs that train."""

from pathlib import Path

import numpy as np
import pytest

from migrate.verify.compare.findings import Tally
from migrate.verify.compare.tolerance import Series
from migrate.verify.compare.training import TrainingComparison
from migrate.verify.probe.record.sketch import of_array
from tests.support.verifying import LEGACY_PYTHON, needs_legacy_python, verify_edit, verify_pair

PORTS = Path(__file__).parents[2] / "fixtures" / "ports"

# Plain tensors, as the first use of an optimizer takes seconds. The steps are large enough to make it chaotic.
CHAOTIC = """
    import torch

    layers = [(torch.randn(16, 16) / 2).requires_grad_() for _ in range(5)]
    for step in range(150):
        x = target = torch.randn(8, 16)
        for weight in layers:
            x = torch.tanh(x.mm(weight))
        loss = (x - target).pow(2).sum() / 7
        loss.backward()
        for weight in layers:
            weight.data -= 0.5 * weight.grad.data
            weight.grad.data.zero_()
        print(step, loss.item())
"""
RESPELT = CHAOTIC.replace("x.mm(weight)", "(x * 3).mm(weight) / 3")


def test_chaos_from_rounding_is_no_difference(tmp_path):
    verification = verify_pair(tmp_path, CHAOTIC, RESPELT, seeds=1)
    assert (verification.verdict, verification.steps) == ("equivalent", 150)
    assert any("re-aligned" in note for note in verification.notes)
    assert verification.port_losses == pytest.approx(verification.original_losses, rel=1e-3)


def test_a_small_late_mistake_is_found_in_spite_of_chaos(tmp_path):
    port = RESPELT.replace("-= 0.5", "-= (0.5 if step < 140 else 0.505)")
    difference = verify_pair(tmp_path, CHAOTIC, port, seeds=1).first_difference
    assert difference.step == 141


def test_steps_end_an_endless_loop(tmp_path):
    endless = CHAOTIC.replace("range(150)", "iter(int, 1)")
    verification = verify_edit(tmp_path, endless, "pow(2)", "square()", seeds=1, steps=5, run="python main.py && false")
    assert (verification.verdict, verification.steps, len(verification.port_losses)) == ("equivalent", 5, 5)


def test_an_original_that_does_not_repeat_itself_is_inconclusive(tmp_path):
    source = "import os, torch\ntorch.nn.Tanh()(torch.tensor(list(os.urandom(64))) / 255)\n"
    verification = verify_pair(tmp_path, source, source)
    assert verification.verdict == "inconclusive" and "does not repeat itself" in verification.reason


@pytest.mark.parametrize(
    "python", [None, pytest.param(LEGACY_PYTHON, marks=needs_legacy_python)], ids=["emulated", "real"]
)
def test_a_large_adam_epsilon_is_not_aligned(tmp_path, python):
    source = """
        import torch

        for eps in (1e-8, 1e-3):
            weight = torch.ones(3, requires_grad=True)
            optimizer = torch.optim.Adam([weight], 0.1, eps=eps)
            (weight.sum() * eps * 10).backward()
            optimizer.step()
    """
    verification = verify_pair(tmp_path, source, source, legacy_python=python)
    assert (verification.first_difference.kind, verification.first_difference.step) == ("update", 1)
    assert sum("Adam" in note for note in verification.notes) == 2


def test_a_faithful_port_is_equivalent_under_the_era_layer(tmp_path):
    sources = [(PORTS / "classifier" / side / "main.py").read_text() for side in ("before", "after")]
    verification = verify_pair(tmp_path, *sources, legacy_python=None, seeds=1)
    assert (verification.verdict, verification.reference, verification.steps) == ("equivalent", "emulated", 24)
    assert verification.edits_run and not verification.edits_never_run


def test_a_wrapper_of_an_optimizer_is_the_same_once_it_has_hooks(tmp_path):
    source = """
        import torch

        class Damped(torch.optim.Optimizer):
            def __init__(self, inner):
                self.inner, self.param_groups = inner, inner.param_groups

            def step(self):
                self.inner.step()
                self.param_groups[0]['params'][0].data.mul_(0.5)

        weight = torch.randn(3, requires_grad=True)
        optimizer = Damped(torch.optim.SGD([weight], 0.1))
        for _ in range(3):
            weight.pow(2).sum().backward()
            optimizer.step()
    """
    port = source.replace("inner.param_groups\n", "inner.param_groups; self.__setstate__({'defaults': {}})\n")
    for name, factor, verdict in (("same", "0.5", "equivalent"), ("wrong", "0.6", "differs")):
        (tmp_path / name).mkdir()
        assert verify_pair(tmp_path / name, source, port.replace("0.5", factor), seeds=1).verdict == verdict


@needs_legacy_python
def test_a_loss_near_zero_and_nameless_parameters_agree_with_a_real_release(tmp_path):
    source = """
        import torch

        scores = (torch.randn(4, 6) + 30 + 9 * torch.eye(4, 6)).requires_grad_()
        first, second = torch.ones(6, requires_grad=True), torch.ones(6, requires_grad=True)
        torch.nn.CrossEntropyLoss()(scores * first * second ** 2 / second.detach(), torch.arange(4)).backward()
    """
    port = source.replace("scores * first * second ** 2", "second ** 2 * (first * scores)")
    assert verify_pair(tmp_path, source, port, legacy_python=LEGACY_PYTHON, seeds=1).verdict == "equivalent"


def test_a_sparse_parameter_is_left_alone_in_lockstep(tmp_path):
    sparse = """
    table = torch.eye(2).to_sparse().requires_grad_()
    torch.optim.SGD([table], 0.1).step()
    """
    assert verify_pair(tmp_path, CHAOTIC + sparse, RESPELT + sparse, seeds=1).verdict == "equivalent"


@needs_legacy_python
@pytest.mark.parametrize(
    ("old", "new", "verdict"), [("", "", "equivalent"), ("topk(7)", "topk(7, largest=False)", "differs")]
)
def test_ties_have_one_order_on_both_releases(tmp_path, old, new, verdict):
    source = """
        import torch

        scores = (torch.arange(120) % 3).float().view(3, 40).requires_grad_()
        best, where = scores.topk(7)
        print(where.tolist(), torch.sort(scores.t(), dim=0, descending=True)[1].tolist(), scores.argsort().tolist())
        (best * torch.arange(7).float()).sum().backward()
    """
    result = verify_pair(tmp_path, source, source.replace(old, new) + "\n", legacy_python=LEGACY_PYTHON, seeds=1)
    assert result.verdict == verdict
    assert any("breaks ties" in note for note in result.notes)


@pytest.mark.parametrize(
    ("mean", "verdict"), [("x.flip(0).div(7).mean(0) * 7", "equivalent"), ("x.mean(0) - 0.0001", "differs")]
)
def test_a_loss_that_cancels_out_is_measured_by_its_terms(tmp_path, mean, verdict):
    source = """
        import torch

        class Centre(torch.nn.Module):
            def forward(self, x):
                return x - (x.mean(0)).detach()

        Centre()(torch.randn(16, 10).requires_grad_()).sum().backward()
    """
    assert verify_pair(tmp_path, source, source.replace("x.mean(0)", mean), seeds=1).verdict == verdict


@pytest.mark.parametrize(
    ("error", "realigned", "agrees"), [(3e-7, True, True), (3e-6, True, False), (3e-7, False, False)]
)
def test_a_vanishing_gradient_keeps_the_rounding_floor_of_the_first(error, realigned, agrees):
    def steps(*gradients):
        value = of_array(np.ones(1, "float32"))
        items = [{"name": "w", "value": value, "gradient": of_array(np.full(1, g, "float32"))} for g in gradients]
        return [{"kind": "step", "order": n, "step": n, "site": None, "parameters": [i]} for n, i in enumerate(items)]

    tally = Tally()
    TrainingComparison(tally, 1e-4, True, realigned).compare(Series(steps(50, 1e-6)), steps(50, 1e-6 + error), True)
    assert (not tally.findings) == agrees
