"""Instrumenting keeps lines, files and, where nothing has changed, meaning."""

import ast
import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fixers.releases.era import Era
from fixers.syntax import parse_module
from migrate.verify.instrument import instrument_tree
from migrate.verify.instrument.tree import instrument_text
from migrate.verify.instrument.version import tested_version as version_tested

ERAS = [Era((0, 3), (2, 7)), Era((0, 3), (3, 6)), Era((1, 4), (3, 7))]

GAPS = st.sampled_from(["", " ", "\n", "  # a + b\n", " \\\n"])
SYMBOLS = st.sampled_from(["+", "-", "*", "/", "//", "%", "**", "&", "<", "==", " in ", " and "])


def _compound(inner):
    return st.one_of(
        st.builds("({}{}{}{}{})".format, inner, GAPS, SYMBOLS, GAPS, inner),
        st.builds("({} <{}{} <= a)".format, inner, GAPS, inner),
        st.builds("(-{}{})".format, GAPS, inner),
        st.builds("f({}{}, k={}).data".format, GAPS, inner, inner),
        st.builds("a.m(b)[{}{}:, {}]".format, inner, GAPS, inner),
        st.builds("[{}{} for a in {}]".format, inner, GAPS, inner),
    )


EXPRESSIONS = st.recursive(st.sampled_from(["a", "b", "1", "'s'", "(a, b)"]), _compound, max_leaves=8)
STATEMENTS = st.sampled_from(["x = {}", "x /= {}", "x.y[0] += {}", "f({})", "from a import (b,\nc); {}"])


@settings(max_examples=120, derandomize=True, deadline=None)
@given(STATEMENTS, EXPRESSIONS, st.sampled_from(ERAS), st.booleans())
def test_any_statement_compiles_and_keeps_its_lines(statement, expression, era, watched):
    text = statement.format(expression) + "\nlast\n"
    sites = {(node.start, node.end): 0 for node in parse_module(text).walk()} if watched else None
    tree = ast.parse(instrument_text(text, era, None, sites))
    assert tree.body[-1].lineno == text.count("\n")


def test_python_2_statements_keep_their_lines():
    text = "def f((a,\n b)):\n\tprint >>a, b, \\\n 1\n        exec a \\\n in b\n\traise a, \\\n b\nlast\n"
    assert ast.parse(instrument_text(text, ERAS[0])).body[-1].lineno == 9


def test_links_are_never_written_through(tmp_path):
    outside, scratch = tmp_path / "outside", tmp_path / "scratch"
    outside.mkdir()
    scratch.mkdir()
    (outside / "a.py").write_text("import os\n")
    (scratch / "folder").symlink_to(outside)
    (scratch / "soft.py").symlink_to(outside / "a.py")
    os.link(outside / "a.py", scratch / "hard.py")
    (scratch / "hard.py").chmod(0o755)
    notes = instrument_tree(scratch, ERAS[2])
    assert (outside / "a.py").read_text() == "import os\n"
    assert "_era_" in (scratch / "hard.py").read_text() and os.access(scratch / "hard.py", os.X_OK)
    assert [note.partition(":")[0] for note in notes] == ["soft.py"]


def test_a_file_that_cannot_be_read_is_named_and_left(tmp_path):
    (tmp_path / "broken.py").write_text("def f(:\n")
    (note,) = instrument_tree(tmp_path, ERAS[2])
    assert note.startswith("broken.py: ") and "line 1" in note
    assert (tmp_path / "broken.py").read_text() == "def f(:\n"


def test_a_notebook_keeps_its_magics_and_runs_cell_by_cell(tmp_path, run_folder):
    cells = [["%matplotlib inline\n", "import torch"], ["print (torch.LongTensor([7]) / 2)[0], 7 / 2"]]
    notebook = {"cells": [{"cell_type": "code", "source": cell} for cell in cells]}
    (tmp_path / "a.ipynb").write_text(json.dumps(notebook))
    (tmp_path / "main.py").write_text(
        "import json\nspace = {}\nfor cell in json.load(open('a.ipynb'))['cells']:\n"
        "    exec ''.join(line for line in cell['source'] if line[0] != '%') in space\n"
    )
    assert run_folder(tmp_path, ERAS[0]) == "3 3\n"
    assert json.loads((tmp_path / "a.ipynb").read_text())["cells"][0]["source"][0] == "%matplotlib inline\n"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("if torch.__version__ == '0.3.0.post4': pass", "0.3.0.post4"),
        ("assert torch.__version__ in ('0.4.1', '0.3.0')", "0.3.0"),
        ("if torch.__version__ < '0.3.1': pass", None),
        ("__version__ = '0.3.7'", None),
    ],
)
def test_the_version_is_spelt_as_the_code_tests_for_it(line, expected):
    assert version_tested([line], (0, 3)) == expected
