"""The statistics, on seeded made-up timings, and the choice of what to time."""

import random
from collections import Counter
from types import SimpleNamespace

import pytest

from migrate.environments.interpreter import Python
from migrate.verify.running.runtime import Side
from migrate.verify.speed import sides
from migrate.verify.speed.figures import Ratio
from migrate.verify.speed.laps import Lap, NotTimed, Timing, warm_laps
from migrate.verify.speed.lines import line_map
from migrate.verify.speed.measuring import is_settled, measure_speed
from migrate.verify.speed.statistics import compare, totals, work


def lap(kind, seconds, line=1):
    return Lap(kind, ("main.py", line), {kind: seconds}, {})


def noisy_rounds(draw, cost):
    """Each process has its own luck, each lap its jitter, and one lap in fifty a long stall."""

    def run(luck):
        return [
            lap("forward", cost * luck * draw.gauss(1, 0.05) * (1 + 20 * (draw.random() < 0.02))) for _ in range(60)
        ]

    return totals([run(draw.gauss(1, 0.015)) for _ in range(3)])


def verdicts(cost):
    draw = random.Random(0)
    return Counter(compare(noisy_rounds(draw, 1), noisy_rounds(draw, cost)).verdict for _ in range(100))


def test_noise_is_called_the_same():
    assert verdicts(1)["same"] >= 97


def test_a_fifth_more_is_found_through_the_noise():
    found = verdicts(1.2)
    assert found["slower"] >= 85 and not found["faster"]


def test_a_likely_change_gets_more_rounds_even_on_a_slow_machine():
    likely, vague = Ratio(0.85, 0.72, 1.01), Ratio(1.0, 0.8, 1.25)
    assert not is_settled(likely, 3, 600) and is_settled(likely, 6, 600)
    assert not is_settled(vague, 3, 10) and is_settled(vague, 3, 600)
    assert is_settled(Ratio(1.0, 0.95, 1.05), 3, 10) and is_settled(Ratio(0.5, 0.3, 0.9), 3, 10)


def test_a_cost_that_recurs_on_one_step_is_not_taken_for_a_spike():
    run = [lap("forward", 1)] * 9 + [lap("forward", 50)]
    assert [work(total) for total in totals([run] * 3)] == [59] * 3


@pytest.mark.parametrize(
    ("port", "verdict"), [(0.9, "faster"), (1.1, "same"), (2.0, "same"), (2.9, "same"), (3.5, "slower")]
)
def test_the_era_layers_cost_is_never_a_speed_up(port, verdict):
    original = Counter({"forward": 3.0, "layer forward": 1.0, "under layer": 1.0})
    found = compare([original] * 3, [Counter(forward=port)] * 3)
    assert (found.verdict, found.ratio) == (verdict, pytest.approx(2 / port))


def test_runs_that_call_different_modules_are_paired_by_their_steps():
    one = [lap("forward", 1), lap("optimizer", 1)] * 4
    other = [lap("forward", 1), lap("forward", 2), lap("optimizer", 1)] * 4
    first, second = warm_laps([Timing(one), Timing(other)])
    assert [[work(each.seconds) for each in run] for run in (first, second)] == [[2, 2, 1], [4, 4, 1]]


def test_runs_with_nothing_in_common_are_compared_whole_or_not_at_all():
    one, other = [lap("forward", 1)] * 3, [lap("backward", 1)] * 2
    assert [work(run[0].seconds) for run in warm_laps([Timing(one), Timing(other)])] == [3, 2]
    with pytest.raises(NotTimed):
        warm_laps([Timing(one, cut=True), Timing(other)])


def test_edited_lines_keep_their_identity():
    before = ["from torch.autograd import Variable", "x = Variable(x)", "y = model(x)", "total += loss.data[0]"]
    after = ["y = model(x)", "with torch.no_grad():", "total += loss.item()"]
    assert line_map(before, after) == {3: 1, 4: 3}


@pytest.mark.parametrize(("agrees", "basis"), [(True, "rewrite"), (False, "era layer")])
def test_an_emulated_reference_never_speaks_for_the_release(monkeypatch, agrees, basis):
    python = Python("python", (3, 11))
    monkeypatch.setattr(sides, "_agree", lambda *_: agrees)
    bench = SimpleNamespace(copy=lambda tree: "untouched", request=SimpleNamespace(original=None))
    chosen = sides.choose_sides(bench, Side("instrumented", python, True, True), Side("port", python), True)
    assert (chosen.basis, chosen.original.emulated, chosen.between) == (basis, not agrees, None)
    assert "nothing about the old release" in chosen.measured


def test_a_simulated_device_is_not_timed():
    with pytest.raises(NotTimed, match="simulated"):
        measure_speed(SimpleNamespace(learnt={"simulate_device": True}), None, None, True)
