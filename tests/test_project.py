"""What holds for the repository as a whole: one-way imports, and docs that are true."""

import ast
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from fixers import grammar_tables
from fixers.rule import catalogue
from migrate.cli import cli
from migrate.report.catalogue import reference

ROOT = Path(__file__).parent.parent
PROBE = ROOT / "migrate" / "verify" / "probe"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def imports(folder, but=None):
    for path in folder.rglob("*.py"):
        if but is None or not path.is_relative_to(but):
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.Import):
                    yield from ((path, alias.name) for alias in node.names)
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    yield path, node.module


@pytest.mark.parametrize(
    ("folder", "but", "forbidden"),
    [
        (ROOT / "fixers", None, r"(migrate|torch|torchvision|numpy|git|subprocess)\b"),
        (ROOT / "migrate", PROBE, r"(torch|torchvision)\b"),
        (PROBE, None, r"(migrate|fixers)\b"),
        (ROOT / "migrate" / "verify" / "instrument", None, r"fixers\.(rules|analysis)\b"),
    ],
    ids=["fixers", "migrate", "probe", "era layer"],
)
def test_imports_run_one_way(folder, but, forbidden):
    assert [(path.name, name) for path, name in imports(folder, but) if re.match(forbidden, name)] == []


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
        re.search(r"```python\n(.*?)```", (ROOT / "docs" / "writing-rules.md").read_text(), re.S)[1]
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
