"""The table of changes, and what cites it."""

import re
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

from fixers.engine.catalogue import catalogue
from fixers.releases.changes import TABLE, ReleaseChange, changes, to_restore
from fixers.releases.era import Era
from tests.support.recorded_changes import probes, sides

ROOT = Path(__file__).parents[1]
LAYER = "\n".join(path.read_text() for path in sorted((ROOT / "migrate" / "verify").rglob("*.py")))


def test_the_table_has_one_line_for_each_id_in_order():
    header, *lines = (line.split("\t") for line in TABLE.read_text().splitlines())
    assert tuple(header) == ReleaseChange._fields
    assert [line[0] for line in lines] == sorted(changes())
    assert [line[0] for line in lines if len(line) > len(header) or not re.fullmatch(r"[a-z][a-z\d-]+", line[0])] == []


@pytest.mark.parametrize("column", ["evidence", "effect", "port", "emulated"])
def test_a_column_holds_only_its_own_words(column):
    words = get_args(get_type_hints(ReleaseChange)[column])
    assert [change.id for change in changes().values() if getattr(change, column) not in words] == []


def test_a_row_names_rules_exactly_if_something_is_done_about_it():
    assert {rule for change in changes().values() for rule in change.rules} - set(catalogue()) == set()
    assert [change.id for change in changes().values() if bool(change.rules) == (change.port == "none")] == []


def test_the_layer_cites_every_row_that_is_called_emulated_and_no_unknown_one():
    cited = re.findall(
        r'(?:\b(?:changed|restored|computed|attribute|patched|moved|gone)\(|before\(|since=)\s*"(.+?)"', LAYER
    )
    assert set(cited) - set(changes()) == set()
    emulated = [change.id for change in changes().values() if change.emulated == "yes" and change.package != "python"]
    assert [change for change in emulated if f'"{change}"' not in LAYER] == []


def test_a_row_is_measured_exactly_if_it_has_a_recording_on_each_side_and_they_differ():
    assert set(probes()) - set(changes()) == set()
    found = {change: sides(change) for change in changes()}
    assert [change for change, recorded in found.items() if recorded and not recorded[2]] == [], "a wrong release"
    assert [change for change in found if bool(found[change]) != (changes()[change].evidence == "measured")] == []


def test_a_removal_goes_by_the_oldest_release_and_a_silent_change_by_the_likeliest():
    restored = to_restore(Era((1, 3), (3, 7)), {"numpy": ((1, 26), (2, 1))})
    assert restored["numpy-names-removed"] and not restored["numpy-scalar-promotion"]
    assert restored["integer-division"] and not restored["type-promotion"] and not restored["python-3"]
    assert not restored["adam-epsilon"], "an era stands for its last patch release"
