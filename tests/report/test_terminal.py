"""The text report, on a terminal and in a pipe."""

import json
import re
import sys
from dataclasses import replace

import pytest
from click.testing import CliRunner

from migrate.cli import cli
from migrate.report import terminal, wording
from migrate.report.patch import patch
from migrate.report.progress import showing_progress
from migrate.run.workspace import QUICK
from tests.support.results import HOSTILE, SOURCE, result_of
from tests.support.verifying import write_project

STYLE = re.compile(r"\x1b\[[\d;]*m")
MANY = "import torch.nn.functional as F\n" + "".join(f"def f{i}(x):\n    return F.softmax(x)\n" for i in range(40))


@pytest.fixture(autouse=True)
def in_the_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("FORCE_COLOR", "NO_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def on_screen(monkeypatch, capsys):
    def show(result, columns=100, lines=30):
        for name, value in {"TERM": "xterm", "COLUMNS": columns, "LINES": lines}.items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        terminal.show(result)
        return capsys.readouterr().out

    return show


def test_a_piped_preview_is_only_the_patch(tmp_path, capsysbinary):
    result = result_of(tmp_path)
    terminal.show(result)
    out, err = capsysbinary.readouterr()
    assert out == patch(result) and out.startswith(b"--- a/main.py")
    assert b"To do          main.py:10 " in err and b"\x1b" not in err


def test_the_summary_has_all_the_evidence_after_the_diff(tmp_path, capsys):
    terminal.show(result_of(tmp_path, command="verify", verified=True))
    out = capsys.readouterr().out
    expected = [
        *("+p = F.softmax(x, dim=1)", "torch 0.3", "2 edits in 1 of 1 file", "To do", "differs: The loss", "emulated"),
        *("main.py:5 in the port, after 2 steps", "the edit at main.py:5 [variable]", "1 of 2; never ran: main.py:6"),
        *("look at test_b", "1 not verified", "slower: 0.80x as fast (0.75 to 0.85); most of all data"),
        *("the release: slower", "300 ms to 2.50 s", "100 to 300 MB", "main.py:4 in ToTensor", "explain variable"),
    ]
    assert re.search(".*".join(map(re.escape, expected)), out, re.DOTALL), out


def test_users_text_is_never_markup_or_an_escape(tmp_path, on_screen):
    out = on_screen(result_of(tmp_path, {"[red]a\x1b.py": SOURCE}, verified=True), columns=300)
    plain = STYLE.sub("", out)
    assert plain != out and "\x1b" not in plain and "\u202e" not in plain
    assert "[red]a\\x1b.py:10" in plain and plain.count("[bold]</pre>") >= 4 and "\\x1b[31m\\u202e" in plain


@pytest.mark.parametrize(("columns", "lines"), [(80, 24), (120, 40)])
def test_the_summary_fits_the_screen(tmp_path, on_screen, columns, lines):
    result = result_of(tmp_path, MANY, "apply")
    result.items = [replace(item, message=f"{item.message} {item.line % 40}") for item in result.items]
    shown = STYLE.sub("", on_screen(result, columns, lines)).splitlines()
    assert lines // 2 < len(shown) < lines and max(map(len, shown)) <= columns
    assert any("more; `torch-migrate check` lists them all" in line for line in shown)


def test_a_requirements_file_is_named_and_not_counted_among_the_sources(tmp_path):
    files = {"main.py": SOURCE, "fine.py": "", "requirements.txt": "torch==0.3.1\n"}
    assert wording.changed_files(result_of(tmp_path / "a", files)) == "1 of 2 files and in a/requirements.txt"
    assert wording.changed_files(result_of(tmp_path / "b", files | {"main.py": ""})) == "b/requirements.txt"


def test_check_lists_every_finding(tmp_path, capsys):
    terminal.show(result_of(tmp_path, MANY, "check"))
    first, others, *_ = capsys.readouterr().out.splitlines()
    assert first.startswith("main.py:3: todo [softmax-dim]") and len(set(re.findall(r"main\.py:\d+", others))) == 39


def test_a_notebooks_diff_shows_its_code(tmp_path, on_screen):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None, "source": SOURCE}
    notebook = json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 2})
    plain = STYLE.sub("", on_screen(result_of(tmp_path, {"a.ipynb": notebook})))
    assert "\n+p = F.softmax(x, dim=1)\n" in plain and "cell_type" not in plain and "a.ipynb:cell 1:11" in plain


def test_the_next_command_repeats_what_was_asked(tmp_path):
    write_project(tmp_path / "my code", SOURCE)
    done = CliRunner().invoke(cli, ["preview", "my code", "--from", "0.3", "--ignore", "timing", "--unsafe"])
    assert done.stderr.endswith("torch-migrate apply 'my code' --from 0.3 --ignore timing --unsafe\n")


def test_progress_in_a_pipe_is_plain_lines(capsys):
    with showing_progress() as tell:
        tell("reading")
        tell(HOSTILE)
    out, err = capsys.readouterr()
    assert not out and err.startswith("torch-migrate: Reading\n") and err.count("\n") == 2 and "\x1b" not in err


def test_a_terminal_gets_one_bar_once_there_is_something_to_tell(capsys, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with showing_progress() as tell:
        assert not capsys.readouterr().err
        tell("run 1 of 2")
        tell("run 2 of 2")
    out, err = capsys.readouterr()
    assert not out and "Run 2 of 2" in err and err.count("\x1b[?25l") == err.count("\x1b[?25h") == 1


@pytest.mark.parametrize(("padding", "told"), [(0, []), (QUICK, ["Reading the sources", "Analysing 1 file"])])
def test_progress_is_told_only_of_a_project_that_takes_a_while(tmp_path, padding, told):
    write_project(tmp_path / "code", SOURCE + "#" * padding)
    done = CliRunner().invoke(cli, ["preview", "code"])
    assert re.findall(r"^torch-migrate: (.*)", done.stderr, re.MULTILINE) == told


def test_apply_works_with_standard_error_closed(tmp_path, monkeypatch):
    write_project(tmp_path / "code", SOURCE)
    monkeypatch.setattr(sys, "stderr", None)
    with pytest.raises(SystemExit) as ended:
        cli(["apply", "code", "--from", "0.3"])
    assert ended.value.code == 0 and "dim=1" in (tmp_path / "code" / "main.py").read_text()
