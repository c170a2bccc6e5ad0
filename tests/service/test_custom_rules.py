"""Bowler queries and users' `Rule` classes, in the pipeline."""

import random
import shutil
from pathlib import Path

import pytest

from fixers.edits.render import render
from fixers.syntax import parse_module
from migrate import api
from migrate.custom_rules.difference import edits_between
from tests.support.repositories import commit, git, repository, run, shown, write

EXAMPLE = Path(__file__).parents[2] / "examples/custom_rules"
RENAME = 'rename = Query().select_function("old").rename("new")'
SWAP = """
def swap(node, capture, filename):
    arguments = capture["function_arguments"][0]
    first, _, second = arguments.children
    a, b = first.clone(), second.clone()
    a.prefix, b.prefix = " ", ""
    first.replace(b)
    second.replace(a)

swapped = Query().select_function("pair").modify(swap)
"""
RETURNS = """
from fissix.fixer_util import Name
query = Query().select_pattern("'OLD'").modify(lambda node, capture, filename: Name({!r}))
"""
HEAD = "import torch\nfrom torch.autograd import Variable\n"


def rules(text):
    return write(Path.cwd(), {"rules.py": f"from bowler import Query\n{text}\n"}) / "rules.py"


def rewritten(query, source, select="custom,variable"):
    return api.rewrite(source, rules=rules(query), select=select, from_torch="0.3", from_python="3.6")


def test_rules_and_explain_know_a_file_of_rules():
    file = rules(RENAME)
    assert "custom\n  rename " in run("rules", "--rules", file).out
    assert run("explain", "rename", "--rules", file).out.startswith("rename (custom)\n\n")


def test_the_example_is_applied_once_and_undone(tmp_path):
    project = shutil.copytree(EXAMPLE / "project", tmp_path / "project")
    options = project, "--rules", EXAMPLE / "rules.py", "--format", "json"
    assert run("apply", *options).status == 0
    text = (project / "main.py").read_text()
    assert "loss = (x @ weight - y).pow(2)" in text and "from lab import to_numpy\n" in text and " mm" not in text
    assert "def to_numpy(" in (project / "lab.py").read_text()
    assert run("apply", *options).json["changed"] == []
    run("undo", project)
    assert (project / "main.py").read_bytes() == (EXAMPLE / "project/main.py").read_bytes()


def test_they_get_a_commit_of_their_own(tmp_path):
    repo = repository(tmp_path / "repo")
    commit(repo, {"uses.py": "old(1)\n"})
    run("branch", repo, "--rules", rules(RENAME))
    assert git(repo, "log", "-1", "--format=%s", "torch-migrate") == "Migrate custom: 1 edit"
    assert shown(repo, "uses.py") == "new(1)\n"


@pytest.mark.parametrize(
    "content",
    [
        b"x = 1\r\nold(x)\r\n",
        b"\xef\xbb\xbfold(1)\n",
        b"# coding: latin-1\nold('\xe9')\n",
        b"\x0c\nold(1)",
        b"print 'x', old(1)\n",
        b"def f(a, /):\n    match a:\n        case 1: old(a)\n",
    ],
)
def test_files_that_bowler_itself_spoils_or_skips(content):
    done = run("apply", "-", "--rules", rules(RENAME), "--select", "custom", feed=content)
    assert done.raw == content.replace(b"old", b"new")


@pytest.mark.parametrize(
    ("query", "before", "after"),
    [
        (RENAME, "old(Variable(torch.ones(1)))", "new(torch.ones(1))"),
        (RENAME, "y = Variable(torch.ones(old(1)))", "y = torch.ones(new(1))"),
        (SWAP, "pair(1, Variable(torch.ones(1)))", "pair(torch.ones(1), 1)"),
        (SWAP, "pair(Variable(torch.ones(1)), f(x))", "pair(f(x), torch.ones(1))"),
        (SWAP, "pair(x, Variable(torch.ones(x)))", "pair(torch.ones(x), x)"),
    ],
)
def test_a_querys_edits_nest_with_ours(query, before, after):
    assert rewritten(query, f"{HEAD}{before}\n").source == f"import torch\n{after}\n"


def test_a_renamed_import_is_not_pruned():
    query = 'moved = Query().select_module("old").rename("new")'
    assert rewritten(query, "import old\n\nold.f()\n").source == "import new\n\nnew.f()\n"


def test_a_returned_node_keeps_the_comments_above():
    assert rewritten(RETURNS.format("NEW"), "x = 1\n# why\nOLD.f()\n").source == "x = 1\n# why\nNEW.f()\n"


def test_each_statement_is_a_finding_that_a_comment_can_silence():
    source, result = rewritten(RENAME, "old(1)\nold(2)  # torch-migrate: ignore[rename]\nif x:\n    old(old(3))\n")
    assert (source.count("old"), [item.line for item in result.items]) == (1, [1, 4])


def test_an_ordinary_fissix_fixer():
    query = "from fissix.fixes.fix_has_key import FixHasKey\nhas_key = Query().fixer(FixHasKey)"
    assert rewritten(query, "y = d.has_key(k)\n").source == "y = k in d\n"


def test_a_script_that_executes_its_query_writes_nothing_itself(tmp_path):
    write(tmp_path, {"other.py": "old(1)\n"})
    source, result = rewritten('Query(".").select_function("old").rename("new").write()', "old(2)\n")
    assert (source, result.items[0].rule, (tmp_path / "other.py").read_text()) == ("new(2)\n", "rules", "old(1)\n")


def test_the_filename_matcher_counts():
    assert (
        rewritten(RENAME.replace("Query()", "Query(filename_matcher=lambda _: False)"), "old()\n").source == "old()\n"
    )


@pytest.mark.parametrize(
    ("query", "message"),
    [(RETURNS.format("1 +"), "not valid Python"), (RETURNS.replace("Name({!r})", "1 / 0"), "ZeroDivisionError")],
)
def test_a_faulty_query_costs_only_its_own_edit(query, message):
    source, result = rewritten(query, f"{HEAD}x = Variable(torch.ones(1))\ny = OLD\n")
    assert source == "import torch\nx = torch.ones(1)\ny = OLD\n" and message in result.having("todo")[0].message


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = (", "SyntaxError"),
        ("\nimport absent_module", "rules.py:3: cannot load the rules: ModuleNotFoundError"),
        ("x = 1", "defines no rule"),
        ("bad = Query().select_pattern('power<')", "cannot load the rules"),
        (RENAME + ".process(print)", ".process() hook"),
        (RENAME.replace("rename =", "softmax_dim ="), "'softmax-dim' is taken"),
        ("from migrate.api import Rule\nclass Mine(Rule): calls = ('a.b',)", "Mine has no `name`"),
        ("from migrate.api import Rule\nclass Mine(Rule): name = 'mine'; calls = 'a.b'", "needs a tuple"),
    ],
)
def test_a_faulty_file(text, message):
    done = run("check", "-", "--rules", rules(text), feed="")
    assert done.status == 2 and message in done.err and "Traceback" not in done.err


def test_a_projects_settings_cannot_run_a_file(tmp_path):
    write(tmp_path, {"project/setup.cfg": "[torch-migrate]\nrules = rules.py\n"})
    assert "unknown setting 'rules'" in run("check", "project").err


def test_any_rewriting_comes_back_as_edits_of_which_any_subset_parses():
    rng = random.Random(0)
    forms = ["f({}, {})", "({} + {})", "{}[{}]", "({} if {} else 0)", "g({}, k={})", "[{}, {}]", "{}.m({})"]
    statements = ["x = {}\n", "if {}:\n    y = 1  # why\n", "for i in {}:\n    pass\n", "import a\nprint({})\n"]

    def expression(depth):
        return rng.choice(forms).format(expression(depth - 1), expression(depth - 1)) if depth else rng.choice("abc")

    def statement():
        return rng.choice(statements[: rng.choice([1, 4])]).format(expression(rng.randrange(3)))

    for _ in range(300):
        old = [statement() for _ in range(4)]
        new = [rng.choice([each, each, each.replace("a", "b"), statement(), ""]) for each in old]
        before, after = "".join(old), "".join(new)
        groups = [edits for _, edits in edits_between(parse_module(before, "a.py"), parse_module(after, "a.py"))]
        assert render(before, [edit for edits in groups for edit in edits]).text == after
        compile(render(before, [edit for edits in groups if rng.random() < 0.5 for edit in edits]).text, "", "exec")
