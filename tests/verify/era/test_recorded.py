"""The layer against what real old releases printed."""

import json
import shutil

import pytest

from fixers.releases.era import Era, parse_version
from tests.support.era_tables import TABLES, UNKNOWN, program, read_table, results, same_text

PROGRAMS = sorted(path.parent for path in TABLES.parent.glob("programs/*/case.json"))
COLUMNS = [(path.stem, column) for path in sorted(TABLES.glob("*.tsv")) for column in read_table(path.stem)[0]]


@pytest.mark.parametrize("case", PROGRAMS, ids=lambda case: case.name)
def test_program_prints_what_its_release_printed(case, run_folder, tmp_path):
    facts = json.loads((case / "case.json").read_text())
    shutil.copytree(case, tmp_path, ignore=shutil.ignore_patterns("reference"), dirs_exist_ok=True)
    printed = run_folder(tmp_path, Era(parse_version(facts["from"]), parse_version(facts["python"])))
    expected = (case / "expected.txt").read_text()
    assert same_text(printed, expected, 1e-4), f"{printed}\nexpected:\n{expected}"


@pytest.mark.parametrize(("table", "column"), COLUMNS)
def test_probes_give_what_their_release_gave(table, column, run_folder, tmp_path):
    columns, rows = read_table(table)
    known = [(row[0], value) for row in rows if (value := row[1 + columns.index(column)]) != UNKNOWN]
    (tmp_path / "main.py").write_text(program(table, [probe for probe, _ in known]))
    values = results(run_folder(tmp_path, Era(*map(parse_version, column.split("/")))))
    pairs = zip(known, values, strict=True)
    wrong = [f"{probe}\n    {got}, not {want}" for (probe, want), got in pairs if not same_text(got, want)]
    assert not wrong, "\n".join(wrong)
