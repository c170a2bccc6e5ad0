"""What the verdict's sentence says of coverage and excuses."""

import pytest

from migrate.errors import UsageError
from migrate.report.verdicts import speed_word
from migrate.verify.speed.figures import Ratio
from tests.support.verifying import verify_edit, verify_pair

SOURCE = "def unused():\n    return 1\n\nloss = 2\nif loss > 2: print('diverged')\nprint('loss', loss)\n"
HALF_RUN = SOURCE.replace("return 1", "return 0").replace("loss = 2", "loss = 1 + 1")


@pytest.mark.parametrize(("required", "verdict"), [(None, "equivalent"), (0.5, "equivalent"), (0.6, "inconclusive")])
def test_the_share_of_edits_that_ran_is_said_and_may_be_required(tmp_path, required, verdict):
    found = verify_pair(tmp_path, SOURCE, HALF_RUN, require_coverage=required)
    assert (found.verdict, found.coverage) == (verdict, 0.5)
    assert "Only 1 of 2 edits ran (50 %)" in found.reason


def test_a_share_beyond_one_is_refused(tmp_path):
    with pytest.raises(UsageError, match="--require-coverage takes a share from 0 to 1, not 80"):
        verify_pair(tmp_path, SOURCE, SOURCE, require_coverage=80)


def test_an_added_message_is_excused(tmp_path):
    found = verify_edit(tmp_path, SOURCE, "loss = 2", "loss = 2\ndevice = 'cpu'\nprint(f'Using {device}')")
    assert found.verdict == "equivalent"
    assert found.reason.endswith("The one edit ran. Excused: 1 line of text that the port adds.")


@pytest.mark.parametrize(("old", "new"), [("> 2", ">= 2"), ("loss = 2", "loss = 2; print('extra', 5)")])
def test_a_line_of_another_branch_or_with_a_number_is_not(tmp_path, old, new):
    assert verify_edit(tmp_path, SOURCE, old, new).verdict == "differs"


def test_a_printed_nan_is_no_evidence(tmp_path):
    source = "print('epoch 1: loss', float('nan') * 2)\n"
    assert verify_edit(tmp_path, source, "* 2", "* 3").verdict == "inconclusive"
    assert "Excused: 1 value with NaN" in verify_edit(tmp_path, source + "print(4)\n", "* 2", "* 3").reason


def test_the_date_is_the_same_on_both_sides(tmp_path):
    source = "import datetime, time\nprint(datetime.datetime.now().microsecond, time.strftime('%S'))\n"
    assert verify_pair(tmp_path, source, "__import__('os').system('sleep 1')\n" + source).excused == ()


@pytest.mark.parametrize(
    ("low", "high", "word"), [(0.8, 1.5, "no clear difference"), (0.97, 1.04, "same speed"), (1.3, 2.0, "faster")]
)
def test_a_wide_interval_is_not_the_same_speed(low, high, word):
    ratio = Ratio((low * high) ** 0.5, low, high)
    assert speed_word(ratio) == word and ratio.to_json()["verdict"] == ("faster" if low > 1 else "same")
