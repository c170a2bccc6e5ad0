"""No command passes control characters on to the terminal, and a piped patch or filter stays exact."""

import io
import random
import re
import sys

import pytest

from migrate.cli import cli
from migrate.report.patch import unified
from tests.support.repositories import LEGACY, PORTED, TWO_RULES, git, isolate, repository, run, write

LOUD = "\x1b]0;title\x07\x9b\u202e"
NAME = f"[red]{LOUD}\n.py"
SHOWN = r"\x1b]0;title\x07\x9b\u202e"
COMMENT = f"# {LOUD}\x08\x7f\n"
RULES = f'''
from migrate.api import Rule

class Loud(Rule):
    """Summary {LOUD}."""
    name = "loud"
    calls = ("torch.ones",)

    def transform(self, call, context):
        raise ValueError({LOUD!r})
'''
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    isolate(tmp_path, monkeypatch)
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)
    files = {NAME: LEGACY + COMMENT, f"broken{LOUD}.py": f"def f({LOUD}:\n"}
    write(tmp_path, {"rules.py": RULES, "list.txt": f"absent{LOUD}\n"})
    return repository(tmp_path / "code", files)


def assert_shown(*texts):
    assert not CONTROL.search("".join(texts))
    assert re.search(r"\\(x|u00)1b", "".join(texts))


@pytest.mark.parametrize("form", ["text", "json", "markdown", "sarif", "github"])
@pytest.mark.parametrize("command", ["check", "apply", "branch"])
def test_in_a_report(tmp_path, command, form):
    done = run(command, "code", *TWO_RULES, "--format", form, "--html", "page.html")
    assert_shown(done.out, done.err)
    assert_shown((tmp_path / "page.html").read_text())


@pytest.mark.parametrize(
    "words",
    [
        ["check", f"absent{LOUD}"],
        ["check", f"--absent{LOUD}"],
        ["check", "--html", f"absent{LOUD}/page.html"],
        ["check", "code", "--rules", "rules.py"],
        ["rules", f"extra{LOUD}"],
        ["rules", "--rules", "rules.py"],
        ["rules", "--rules", "rules.py", "--format", "markdown"],
        ["explain", "loud", "--rules", "rules.py"],
        ["branch", f"absent{LOUD}"],
        ["fleet", "list.txt"],
        ["apply", "code", "--interactive", *TWO_RULES],
    ],
    ids=ascii,
)
def test_in_other_output_and_in_errors(words):
    done = run(*words, feed="y\ny\n")
    assert_shown(done.out, done.err)


def test_in_what_undo_restored():
    run("apply", "code", *TWO_RULES)
    done = run("undo", "code")
    assert_shown(done.out, done.err)
    assert f"[red]{SHOWN}\\n.py" in done.out


def test_in_a_traceback(monkeypatch):
    def fail(*_):
        raise RuntimeError(LOUD)

    monkeypatch.setattr("migrate.run.pipeline.Run.rewrite", fail)
    done = run("check", "code")
    assert done.status == 2 and f"\nRuntimeError: {SHOWN}\n" in done.err


def test_in_what_the_program_printed(tmp_path):
    write(tmp_path, {"a/main.py": f"print({LOUD!r})\n", "b/main.py": f"raise ValueError({LOUD!r})\n"})
    done = run("verify", "a", "b", "--run", "python main.py", "--no-speed", "--seeds", "1")
    assert done.status == 1
    assert_shown(done.out, done.err)


def test_in_commit_messages(project):
    run("branch", "code", *TWO_RULES)
    assert_shown(git(project, "log", "--format=%B", "torch-migrate"))


def test_the_filter_is_exact_in_a_pipe_and_shown_on_a_terminal(monkeypatch, capsys):
    assert run("apply", "-", *TWO_RULES, feed=LEGACY + COMMENT).out == PORTED + COMMENT
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((LEGACY + COMMENT).encode())))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    cli(["apply", "-", *TWO_RULES], standalone_mode=False)
    assert capsys.readouterr().out == f"{PORTED}# {SHOWN}\\x08\\x7f\n"


def test_a_piped_patch_applies(project, monkeypatch):
    monkeypatch.chdir(project)
    done = run("preview", *TWO_RULES)
    assert_shown(done.err)
    git(project, "apply", write(project.parent, {"patch": done.raw}) / "patch")
    assert (project / NAME).read_text() == PORTED + COMMENT


def test_git_takes_a_patch_for_any_file_name(project):
    rng = random.Random(0)
    names = {"".join(rng.choices('a é模"\\\t\n\r\x1b\udcff', k=4)) for _ in range(100)}
    write(project, dict.fromkeys(names, "old\n"))
    patch = b"".join(line for name in names for line in unified(name, b"old\n", b"new\n"))
    git(project, "apply", write(project.parent, {"patch": patch}) / "patch")
    assert {(project / name).read_text() for name in names} == {"new\n"}


@pytest.mark.parametrize("form", ["text", "markdown", "github"])
def test_what_the_stream_cannot_encode_is_escaped(tmp_path, monkeypatch, form):
    write(tmp_path, {"wide/é模.py": LEGACY})
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), "latin-1"))
    assert cli(["check", "wide", *TWO_RULES, "--format", form], standalone_mode=False) == 1
    assert b"\xe9\\u6a21.py" in stream.buffer.getvalue()
