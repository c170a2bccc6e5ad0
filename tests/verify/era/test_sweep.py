"""The sweep's recording against the table of changes and the layer."""

import pytest

from fixers.releases.changes import changes
from fixers.releases.era import Era
from tests.support.era_tables import same_text
from tools.sweep.programs import program
from tools.sweep.recording import NO_ROW, cause_of, causes, environments, era_of, groups
from tools.sweep.results import differing, read_results, shown, unpacked

EMULATED = [group.example for group in groups() if group.change == NO_ROW or changes()[group.change].emulated == "yes"]
FOLLOWED = [example for example in EMULATED if example.layer == "same" and example.aspect != "layout"]
LOUD = ("raises", "backward")


def results(lines, era, run_folder, folder):
    (folder / "main.py").write_text(program(lines))
    run_folder(folder, era)
    return {probe: unpacked(text) for probe, text in read_results(folder / "results").items()}


def test_every_silent_difference_has_a_row_whose_release_fits():
    assert len(groups()) > 500
    assert [group.example for group in groups() if group.change == NO_ROW and group.example.aspect not in LOUD] == []
    assert [group for group in groups() if cause_of(group.example) != group.change] == []


def test_every_cause_is_a_row_that_the_sweep_found():
    assert {cause.change for cause in causes()} - {group.change for group in groups()} == set()
    assert {cause.change for cause in causes()} - set(changes()) == set()


@pytest.mark.parametrize("release", sorted({example.last for example in FOLLOWED}))
def test_the_layer_still_gives_what_the_release_gave(release, run_folder, tmp_path):
    examples = [example for example in FOLLOWED if example.last == release]
    lines = [(example.source, [example.kind]) for example in examples]
    found = results(lines, era_of(environments()[release]), run_folder, tmp_path)
    given = [(each, shown(found[each.kind, each.source], each.place)) for each in examples]
    assert [(each.source, got, each.old) for each, got in given if not same_text(got, each.old, 5e-3)] == []


@pytest.mark.parametrize(("torch", "noted"), [((1, 4), {"nan"}), ((1, 5), set())])
def test_a_change_that_is_not_emulated_is_noted_only_where_it_shows(torch, noted, run_folder, tmp_path):
    found = results([("F.relu6(X(20))", ["plain", "nan"])], Era(torch, (3, 7)), run_folder, tmp_path)
    notes = {kind: result["note"][0] for (kind, _), result in found.items() if "note" in result}
    assert set(notes) == noted
    assert all(changes()["nan-handling"].what in text for text in notes.values())


def test_a_probe_that_kills_the_interpreter_costs_only_itself(run_folder, tmp_path):
    sources = ["R(2)", "__import__('os')._exit(9)", "R(2) + 1"]
    found = results([(source, None) for source in sources], Era((1, 4), (3, 7)), run_folder, tmp_path)
    assert [source for _, source in found] == sources[::2]
    assert differing(*found.values()) == ["value"]
