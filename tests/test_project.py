"""What holds for the repository as a whole: one-way imports, and docs that are true."""

import re
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from fixers import grammar_tables
from fixers.engine.catalogue import catalogue
from migrate.cli import cli
from migrate.report.catalogue import reference
from tests.support.imports import among_children, circle, graph

ROOT = Path(__file__).parent.parent
PROBE = ROOT / "migrate" / "verify" / "probe"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize(
    ("importer", "forbidden"),
    [
        (r"fixers", r"(migrate|torch|torchvision|numpy|git|subprocess)\b"),
        (r"migrate(?!\.verify\.probe)", r"(torch|torchvision)\b"),
        (r"migrate\.verify\.probe", r"(migrate(?!\.verify\.probe)|fixers)\b"),
        (r"migrate\.verify\.instrument", r"fixers\.(rules|queries|analysis)\b"),
    ],
    ids=["fixers", "migrate", "probe", "era layer"],
)
def test_imports_run_one_way(importer, forbidden):
    pairs = ((module, name) for module, names in graph().items() if re.match(importer, module) for name in names)
    assert [(module, name) for module, name in pairs if re.match(forbidden, name)] == []


def test_no_import_leads_in_a_circle():
    packages = {name.rpartition(".")[0] for name in graph()} - {""}
    assert [found for edges in (graph(), *map(among_children, packages)) if (found := circle(edges))] == []


def test_no_family_imports_another():
    assert {family: others for family, others in among_children("fixers.rules").items() if others} == {}


def test_the_folders_of_rules_hold_rules_alone():
    modules = {name for name in graph() if name.startswith("fixers.rules.") and name.count(".") > 2}
    assert modules - {type(rule).__module__ for rule in catalogue().values()} == set()
    assert sorted(path.name for path in (ROOT / "fixers" / "rules").glob("*.py")) == ["__init__.py"]


def test_the_probe_imports_itself_relatively():
    """It runs under another top-level name."""
    assert [
        path for path in PROBE.rglob("*.py") if re.search(r"^\s*(from|import) migrate", path.read_text(), re.M)
    ] == []


def test_no_class_name_has_two_meanings():
    sources = (path.read_text() for top in ("fixers", "migrate") for path in (ROOT / top).rglob("*.py"))
    counts = Counter(name for text in sources for name in re.findall(r"^class ([A-Z]\w*)", text, re.M))
    assert [name for name, count in counts.items() if count > 1] == []


@pytest.mark.parametrize("words", [["--help"], ["preview", "examples/classifier/main.py"]])
def test_rewriting_imports_none_of_the_large_libraries(words):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "migrate", *words], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0
    assert not re.search(r"\|\s+(torch|numpy|distributed)$", done.stderr, re.MULTILINE)


def test_the_stored_parser_tables_are_current():
    assert grammar_tables.STORE.read_text() == grammar_tables.fresh_store(), "run python -m fixers.syntax"


def test_the_rule_reference_is_current():
    assert (ROOT / "docs" / "rules.md").read_text() == reference(list(catalogue().values()))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_commands_in_the_docs_exist(page):
    text = page.read_text()
    assert [
        link for link in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", text) if not (page.parent / link).exists()
    ] == []
    for line in re.findall(
        r"^(?:\$ )?(?:bin/)?torch-migrate (\w.*)", "".join(re.findall(r"```sh\n(.*?)```", text, re.S)), re.M
    ):
        name, *words = shlex.split(re.split(r" [|>]", line.removesuffix("\\"))[0], comments=True)
        known = {spelling for option in cli.commands[name].params for spelling in option.opts + option.secondary_opts}
        assert [word for word in words if word.startswith("--") and word.partition("=")[0] not in known] == [], line


def test_the_rule_on_the_page_about_writing_rules_works(tmp_path):
    (tmp_path / "rule.py").write_text(
        re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "writing-rules.md").read_text(), re.S)[-1]
    )
    (tmp_path / "main.py").write_text("import torch as th\ngrid = th.ger(a, b) + a.ger(b)\n")
    command = [sys.executable, "-m", "migrate", "apply", tmp_path / "main.py", "--rules", tmp_path / "rule.py"]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    assert (tmp_path / "main.py").read_text() == "import torch as th\ngrid = th.outer(a, b) + th.outer(a, b)\n"


def test_the_first_command_of_the_readme():
    line = re.search(r"^bin/torch-migrate (verify .*)", (ROOT / "README.md").read_text(), re.M)[1]
    done = subprocess.run(
        [sys.executable, "-m", "migrate", *shlex.split(line, comments=True)], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "loss.item()" in done.stdout and "equivalent" in done.stdout and "Speed" in done.stdout
