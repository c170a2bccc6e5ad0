"""The sweep's recording against the table of changes and the layer."""

import re

import pytest

from fixers.releases.changes import changes
from fixers.releases.era import Era
from tests.support.era_tables import same_text
from tools.sweep.programs import program
from tools.sweep.recording import FOLDER, NO_ROW, cause_of, causes, environments, era_of, groups
from tools.sweep.results import differing, read_results, shown, unpacked

EMULATED = [group.example for group in groups() if changes()[group.change].emulated == "yes"]
FOLLOWED = [example for example in EMULATED if example.layer == "same" and example.aspect != "layout"]
MET = [group for group in groups() if group.example.layer == "met"]


def results(lines, era, run_folder, folder):
    (folder / "main.py").write_text(program(lines))
    run_folder(folder, era)
    return {probe: unpacked(text) for probe, text in read_results(folder / "results").items()}


def test_every_difference_has_a_row_whose_release_fits():
    assert len(groups()) > 500
    assert [group.example for group in groups() if group.change == NO_ROW] == []
    assert [group for group in groups() if cause_of(group.example) != group.change] == []


def test_every_cause_is_a_row_that_the_sweep_found():
    assert {cause.change for cause in causes()} - {group.change for group in groups()} == set()
    assert {cause.change for cause in causes()} - set(changes()) == set()


@pytest.mark.parametrize("release", sorted({example.last for example in FOLLOWED} | {it.example.last for it in MET}))
def test_the_layer_still_gives_what_the_release_gave_or_says_that_it_does_not(release, run_folder, tmp_path):
    examples = [example for example in FOLLOWED if example.last == release]
    lacking = [group.example for group in MET if group.example.last == release and group.example.subject not in SLOW]
    lines = [(example.source, [example.kind]) for example in examples + lacking]
    found = results(lines, era_of(environments()[release]), run_folder, tmp_path)
    given = [(each, shown(found[each.kind, each.source], each.place)) for each in examples]
    assert [(each.source, got, each.old) for each, got in given if not same_text(got, each.old, 5e-3)] == []
    assert [each.source for each in lacking if "met" not in found[each.kind, each.source]] == []


LIBRARIES = (FOLDER.parents[2] / "migrate/verify/probe/emulation/unmatched/library_calls.py").read_text()
SLOW = ("models.detection.maskrcnn_resnet50_fpn",)
CONDITIONS = {
    "affine-shear": "TF.affine(picture(), 0, (0, 0), 1, 10)",
    "models-pool-adaptively": "torchvision.models.squeezenet1_1().classifier[-1](R(1, 1, 14, 14))",
    "results-share-memory": "F.pad(R(2, 2), (0, 0)).add_(1), [F.pad(R(2), (0, 0)) for _ in range(20)]",
}
"""For the changes whose examples in the recording do not meet their conditions."""


def test_every_silent_change_that_is_not_emulated_has_a_watcher_or_a_stated_reason():
    page = (FOLDER.parents[2] / "docs" / "era-layer.md").read_text()
    excused = set(re.findall(r"^\| `([\w-]+)` \| \w", page, re.MULTILINE))
    watched = {group.change for group in MET} | set(CONDITIONS)
    watched |= set(re.findall(r'LibraryWatch\(\s*"(.+?)"', LIBRARIES))
    lacking = {change.id for change in changes().values() if (change.effect, change.emulated) == ("silent", "no")}
    assert lacking - watched == excused


def test_a_change_is_met_under_its_condition_and_ordinary_calls_meet_none(run_folder, tmp_path):
    usual = [
        "x = X(2, 3, 6, 6) ; F.relu6(x), F.elu(x), x.sigmoid(), x.clamp(0, 1), x.max(), torch.max(x, -x), x.std(1)",
        "x = X(2, 3, 6, 6) ; F.interpolate(x, scale_factor=2), F.pad(x, (1, 1)), F.normalize(x), x.norm(), x.mean()",
        "x = X(2, 3, 6, 6) ; nn.MaxPool2d(3, 2, ceil_mode=True)(x), nn.BatchNorm2d(3)(x), nn.ZeroPad2d(0)(x)",
        "x = X(3, 40) ; x.sort(), x.topk(5), x.median(1), x ** 2, x.pow(2), x.abs() ** 0.5, x % 2, x.flatten()",
        "F.binary_cross_entropy(U(4), U(4).detach()), F.softplus(X(4)), F.l1_loss(X(4), X(4)), X(4).exp()",
        "D.Normal(X(3), P(3)).log_prob(X(3)), D.Uniform(0., 1.).mean, D.Bernoulli(U(3)).entropy(), copy.deepcopy(R(2))",
        "T.Compose([T.Resize(9), T.CenterCrop(5), T.ColorJitter(0.1, 0.1, 0.1, 0.1), T.ToTensor()])(picture())",
    ]
    lines = [(source, ["plain"]) for source in (*CONDITIONS.values(), *usual)]
    found = results(lines, Era((1, 0), (3, 7)), run_folder, tmp_path)
    assert [source for (_, source), result in found.items() if "raises" in result] == []
    assert {result["met"][0]: source for (_, source), result in found.items() if "met" in result} == CONDITIONS


def test_a_release_that_has_the_change_does_not_meet_it(run_folder, tmp_path):
    assert "met" not in [*results([("F.relu6(X(20))", ["nan"])], Era((1, 5), (3, 7)), run_folder, tmp_path).values()][0]


def test_a_probe_that_kills_the_interpreter_costs_only_itself(run_folder, tmp_path):
    sources = ["R(2)", "__import__('os')._exit(9)", "R(2) + 1"]
    found = results([(source, None) for source in sources], Era((1, 4), (3, 7)), run_folder, tmp_path)
    assert [source for _, source in found] == sources[::2]
    assert differing(*found.values()) == ["value"]
