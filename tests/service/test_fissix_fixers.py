"""fissix's own tool and a Bowler query run the built-in rules."""

import pytest
from bowler import Query
from fissix.refactor import RefactoringTool, get_fixers_from_package

from fixers.engine.catalogue import catalogue
from migrate.fixes import fixer

OLD = """import torch
from torch.autograd import Variable

x = Variable(torch.arange(0, 3))  # café
print(x.sum().data[0])
"""


@pytest.fixture
def main(tmp_path):
    (tmp_path / "main.py").write_text(OLD, "utf-8")
    return tmp_path / "main.py"


def refactored(main, names, **options):
    RefactoringTool(names, options).refactor([str(main)], write=True)
    return main.read_text("utf-8")


def test_the_tool_runs_a_rule(main):
    assert refactored(main, ["migrate.fixes.fix_arange_dtype"]) == OLD.replace("0, 3", "0, 3, dtype=torch.float")


def test_a_later_fixer_still_knows_the_era_that_an_earlier_one_removed_the_signs_of(main):
    port = refactored(main, ["migrate.fixes.fix_autograd", "migrate.fixes.fix_scalars", "migrate.fixes.fix_dtypes"])
    assert port == "import torch\n\nx = torch.arange(0, 3, dtype=torch.float)  # café\nprint(x.sum().item())\n"
    main.write_text(OLD, "utf-8")
    assert refactored(main, get_fixers_from_package("migrate.fixes")) == port


def test_the_era_comes_from_the_options_or_the_project(main):
    assert refactored(main, ["migrate.fixes.fix_arange_dtype"], from_torch="1.4") == OLD
    main.with_name("requirements.txt").write_text("torch==1.4.0\n")
    assert refactored(main, ["migrate.fixes.fix_arange_dtype"]) == OLD


def test_it_runs_beside_fissixs_own_fixers(main):
    main.write_text(OLD + "for i in xrange(2): pass\n", "utf-8")
    port = refactored(main, ["fissix.fixes.fix_xrange", "migrate.fixes.fix_variable"])
    assert "Variable" not in port and "in range(2)" in port


def test_every_rule_and_family_can_be_loaded():
    names = {name.replace("-", "_") for rule in catalogue().values() for name in (rule.name, rule.family)}
    assert len(RefactoringTool([f"migrate.fixes.fix_{name}" for name in names]).pre_order) == len(names)


def test_a_to_do_is_logged(main, caplog):
    main.write_text("import torch.nn.functional as F\n\n\ndef f(x):\n    return F.softmax(x)\n")
    refactored(main, ["migrate.fixes.fix_nn"], from_torch="0.3")
    assert "main.py:5: " in caplog.text and "[softmax-dim]" in caplog.text


@pytest.mark.parametrize("how", [Query.fixer, lambda query, kind: query.select_root().modify(kind.modify)])
def test_a_bowler_query_runs_a_family(main, how):
    query = how(Query(str(main)), fixer("scalars", from_torch="0.3")).write()
    assert (query.exceptions, main.read_text("utf-8")) == ([], OLD.replace(".data[0]", ".item()"))
