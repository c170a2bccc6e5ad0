"""Interactive choice, undo, standard input, completion and the Python API."""

import subprocess
import sys
from pathlib import Path

import pytest

from migrate import api
from tests.support.repositories import LEGACY, PORTED, TWO_RULES, everything_in, repository, run, shown, write

OPTIONS = {"from_torch": "0.3", "from_python": "3.6", "select": ["variable", "softmax-dim"]}
NO_VARIABLE = PORTED.replace(", dim=1", "")
ONLY_DIM = LEGACY.replace("softmax(x)", "softmax(x, dim=1)")


@pytest.fixture
def project(tmp_path):
    return write(tmp_path / "project", {"a.py": LEGACY, "b.py": LEGACY})


def texts(project):
    return [(project / name).read_text() for name in ("a.py", "b.py")]


@pytest.mark.parametrize(
    ("answers", "expected", "status"),
    [
        ("y n n y", [NO_VARIABLE, ONLY_DIM], 1),
        ("? a", [PORTED, PORTED], 0),
        ("y q", [NO_VARIABLE, LEGACY], 1),
        ("r s", [NO_VARIABLE, NO_VARIABLE], 1),
        ("s a", [ONLY_DIM, ONLY_DIM], 1),
        ("q", [LEGACY, LEGACY], 1),
        ("y y", [LEGACY, LEGACY], 130),
    ],
)
def test_interactive_answers(project, answers, expected, status):
    done = run("apply", "-i", project, *TWO_RULES, feed="\n".join(answers.split()) + "\n")
    assert (texts(project), done.status) == (expected, status)
    assert "+x = torch.ones(2, 3)" in done.err


def test_an_edit_that_was_declined_stays_a_to_do(project):
    run("apply", "-i", project, *TWO_RULES, feed="r\ns\n")
    findings = run("check", project, *TWO_RULES, "--format", "json").json["findings"]
    assert [(each["rule"], each["status"]) for each in findings] == [("softmax-dim", "todo")] * 2


def test_undo_refuses_to_overwrite_later_edits(project):
    run("apply", project, *TWO_RULES)
    write(project, {"b.py": PORTED + "mine = 1\n"})
    done = run("undo", project)
    assert done.status == 2 and "b.py" in done.err and texts(project) == [PORTED, PORTED + "mine = 1\n"]
    assert run("undo", project, "--force").status == 0
    assert texts(project) == [LEGACY, LEGACY]
    assert (project / ".torch-migrate-undo/kept/1/b.py").read_text() == PORTED + "mine = 1\n"
    assert "nothing to undo" in run("undo", project).err


def test_standard_input(tmp_path):
    before = everything_in(tmp_path)
    assert run("apply", "-", *TWO_RULES, feed=LEGACY)[:2] == (0, PORTED.encode())
    assert run("apply", "-", *TWO_RULES, feed=PORTED)[:2] == (0, PORTED.encode())
    assert run("preview", "-", *TWO_RULES, feed=LEGACY).out.startswith("--- a/stdin.py\n")
    assert run("check", "-", *TWO_RULES, feed=LEGACY).status == 1
    assert everything_in(tmp_path) == before


def test_input_that_cannot_be_read_comes_back_as_it_was():
    done = run("apply", "-", feed="def f(:\n")
    assert (done.status, done.out) == (1, "def f(:\n") and "stdin.py:1" in done.err


@pytest.mark.parametrize("name", ["a.py", "new.py"])
def test_a_file_name_gives_the_input_its_project(project, name):
    write(project, {"data.py": "import torch\nbatch = torch.ones(2, 3, 4)\n"})
    source = "import torch.nn.functional as F\nfrom data import batch\nF.softmax(batch)\n"
    done = run("apply", "-", "--stdin-filename", project / name, *TWO_RULES, feed=source)
    assert done.out == source.replace("(batch)", "(batch, dim=0)")
    assert texts(project) == [LEGACY, LEGACY] and not (project / "new.py").exists()


@pytest.mark.parametrize("options", [["-", "project"], ["-", "-i"], ["project", "--stdin-filename", "x.py"]])
def test_standard_input_does_not_mix(project, options):
    assert run("apply", *options, feed=LEGACY).status == 2 and texts(project) == [LEGACY, LEGACY]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("fle", "fleet"),
        ("explain softmax-d", "softmax-dim"),
        ("check --select variable,autog", "variable,autograd"),
        ("check --format sa", "sarif"),
        ("check --rules absent.py --ignore softmax-d", "softmax-dim"),
    ],
)
def test_completion(monkeypatch, words, expected):
    monkeypatch.setenv("_TORCH_MIGRATE_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", f"torch-migrate {words}")
    monkeypatch.setenv("COMP_CWORD", str(len(words.split())))
    assert f"plain,{expected}" in run().out.split()


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_the_completion_script(shell):
    assert f"_TORCH_MIGRATE_COMPLETE={shell}_complete" in run("completion", shell).out


def test_help_imports_nothing_heavy():
    code = "import sys, migrate.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2], text=True).split()
    assert not {"git", "bowler", "fissix", "distributed", "rich", "torch"} & set(loaded)


def test_the_api_previews_applies_and_undoes_in_silence(project, capsys):
    assert list(api.preview(project, **OPTIONS).changes) == ["a.py", "b.py"] and texts(project) == [LEGACY, LEGACY]
    result = api.apply(str(project), **OPTIONS)
    assert texts(project) == [PORTED, PORTED] and api.as_json(result)["written"] and result.exit_status == 0
    assert "a.py" in api.undo(project) and texts(project) == [LEGACY, LEGACY]
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("head", ["# é\n", "# coding: latin-1\n# é\n"])
def test_the_api_rewrites_a_text(head):
    assert api.rewrite(head + LEGACY, **OPTIONS).source == head + PORTED


def test_the_api_makes_a_branch(tmp_path):
    repo = repository(tmp_path / "repo")
    assert api.branch(repo, name="port", **OPTIONS).extra["branch"]["state"] == "created"
    assert shown(repo, "main.py", "port") == PORTED


def test_the_api_verifies_against_a_revision(tmp_path, monkeypatch):
    repo = write(repository(tmp_path / "repo"), {"main.py": PORTED})
    monkeypatch.setattr("migrate.run.pipeline.verify", lambda request, _: request)
    request = api.verify(repo, against="HEAD", run="python main.py", steps=3).verification
    assert (request.original.overlay, request.port.overlay) == ({"main.py": LEGACY.encode()}, {})
    assert (request.options.run, request.options.steps) == ("python main.py", 3)


def test_the_api_refuses_bad_input(project):
    with pytest.raises(TypeError, match="unknown option 'push'"):
        api.preview(project, push=True)
    with pytest.raises(api.UsageError, match="no such file"):
        api.preview("absent")
