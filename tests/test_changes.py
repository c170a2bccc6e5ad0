"""The table of changes, and what cites it."""

import ast
import inspect
import re
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

from fixers.dating.ranges import Dating
from fixers.engine.catalogue import catalogue
from fixers.engine.jobs import Job, migrate
from fixers.findings import todo
from fixers.releases.calendar import calendar
from fixers.releases.changes import TABLE, ReleaseChange, changes, to_restore
from fixers.releases.era import Era
from fixers.rule import Rule
from tests.support.recorded_changes import probes, sides
from tests.support.rewriting import project_of
from tools.write_coverage import FOLDER, pages

TELLING = re.compile(r"\b(era|newest|target|before|predates|shows|\w*(?i:version|release|python|since)\w*)\b")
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


def _release_numbers(path):
    """Tuples that are ordered against something, given to a gate or kept as a constant, and that name a release."""
    known = {release for days in calendar().values() for release in days} | {(3, minor) for minor in range(100)}
    known |= {(2, 6), (2, 7)}
    nodes = list(ast.walk(ast.parse(path.read_text())))
    listed = [node.iter for node in nodes if isinstance(node, ast.comprehension)]
    listed += [node.value for node in nodes if isinstance(node, ast.Assign) and type(node.targets[0]) is ast.Tuple]
    for node in nodes:
        match node:
            case ast.Compare() if not any(isinstance(op, ast.In | ast.NotIn) for op in node.ops):
                ordered = any(isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE) for op in node.ops)
                places = [node.left, *node.comparators] if ordered or TELLING.search(ast.unparse(node)) else []
            case ast.Call() | ast.Assign() | ast.AnnAssign() if "example_era" not in (text := ast.unparse(node)):
                constant = not isinstance(node, ast.Call) and text.split()[0].isupper()
                places = ast.walk(node) if TELLING.search(text) else [node.value] if constant else []
            case _:
                places = []
        for place in places:
            for part in [place.body, place.orelse] if isinstance(place, ast.IfExp) else [place]:
                numbers = tuple(getattr(item, "value", None) for item in part.elts) if type(part) is ast.Tuple else ()
                if all(type(number) is int for number in numbers) and numbers in known and part not in listed:
                    yield f"{path.relative_to(ROOT)}:{part.lineno}"


def test_no_release_number_stands_in_the_source_outside_the_data():
    paths = (path for top in ("fixers", "migrate") for path in (ROOT / top).rglob("*.py"))
    assert sorted({at for path in paths if "releases" not in path.parts for at in _release_numbers(path)}) == []


def test_what_the_rules_and_the_analysis_cite_is_in_the_table():
    source = "\n".join(path.read_text() for top in ("fixers", "migrate") for path in (ROOT / top).rglob("*.py"))
    gates = "before|predates|target_has|shows|unsure_of|first_torch|last_torch_before|release_of|shown"
    assert (
        set(re.findall(rf'(?:\b(?:{gates})\((?:[\w.]+, )?|only_before = )"([^"]+)"', source)) - set(changes()) == set()
    )


def test_a_rule_takes_its_releases_from_its_rows():
    assert catalogue()["align-corners"].changed_in == "torch 0.4 and 1.4"
    assert catalogue()["next-method"].changed_in == "Python 3; torch 1.13"
    assert catalogue()["cold-timing"].changed_in == "no release"


def test_a_rule_of_the_users_own_still_gives_releases_as_numbers():
    class Own(Rule):
        name, changed_in, only_before, calls = "own", "mylib 3", (1, 4), ("torch.ger",)

        def transform(self, call, context):
            return todo(f"{context.before((1, 2))} {context.before((2, 0), 'NumPy')}")

    def messages(torch):
        project = project_of("import torch\ntorch.ger(a, b)\n")
        job = Job(project, {"main.py": Dating.exactly(Era(torch, (3, 7)))}, [Own()], ["main.py"])
        return [finding.message for finding in migrate(job).plan.findings]

    assert (messages((1, 1)), messages((1, 3)), messages((1, 4))) == (["True True"], ["False True"], [])
    assert Own().changed_in == "mylib 3"


def test_the_coverage_pages_are_current():
    assert {path: path.read_text() for path in FOLDER.iterdir()} == pages(), "run python -m tools.write_coverage"


def test_the_page_of_limits_names_only_rules_that_exist():
    cells = re.findall(
        r"^\|.*? \| ((?:`[\w-]+`(?:, )?)+) \| .* \|$", (ROOT / "docs" / "rule-limits.md").read_text(), re.M
    )
    assert len(cells) > 50 and set(re.findall(r"[\w-]+", " ".join(cells))) - set(catalogue()) == set()


def test_the_page_about_writing_rules_shows_a_real_row_rule_and_emulation():
    page = (ROOT / "docs" / "writing-rules.md").read_text()
    cells = dict(re.findall(r"^\| `(\w+)` \|(.*?)\| ", page, re.MULTILINE))
    rule, emulation, _ = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert tuple(cells) == ReleaseChange._fields
    assert "\t".join(map(str.strip, cells.values())).strip() in TABLE.read_text().splitlines()
    assert rule == Path(inspect.getfile(type(catalogue()[cells["rules"].strip()]))).read_text() and emulation in LAYER


def test_a_removal_goes_by_the_oldest_release_and_a_silent_change_by_the_likeliest():
    restored = to_restore(Era((1, 3), (3, 7)), {"numpy": ((1, 26), (2, 1))})
    assert restored["numpy-names-removed"] and not restored["numpy-scalar-promotion"]
    assert restored["integer-division"] and not restored["type-promotion"] and not restored["python-3"]
    assert not restored["adam-epsilon"], "an era stands for its last patch release"
