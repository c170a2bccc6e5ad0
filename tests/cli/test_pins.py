"""Pins, and the other files that are not Python, follow the migration through every command."""

import pytest

from tests.support.repositories import git, isolate, run

PROJECT = {
    "requirements.txt": (
        b"# torch==0.3 caf\xe9\r\ntorch==0.4.1  # old\r\ntorchvision<0.3\r\ntorchtext==0.2",
        b"# torch==0.3 caf\xe9\r\ntorch==2.14.*  # old\r\ntorchvision>=0.29\r\ntorchtext==0.2",
    ),
    "setup.py": (
        b"NEEDS = ['torch<1']\nsetup(install_requires=NEEDS, python_requires='==2.7.*')\n",
        b"NEEDS = ['torch>=2.14']\nsetup(install_requires=NEEDS, python_requires='==3.11.*')\n",
    ),
}
ERA = ("--from", "0.4", "--from-python", "3.6")


@pytest.fixture
def project(tmp_path, monkeypatch):
    isolate(tmp_path, monkeypatch)
    (root := tmp_path / "project").mkdir()
    for name, (before, _) in PROJECT.items():
        (root / name).write_bytes(before)
    return root


def holds(root, side):
    return all((root / name).read_bytes() == sides[side] for name, sides in PROJECT.items())


def test_preview_apply_and_undo(project):
    found = run("preview", project, *ERA, "--format", "json").json["findings"]
    assert [(each["rule"], each["status"]) for each in found] == [("pinned-versions", "fixed")] * 4
    assert holds(project, 0)
    assert run("apply", project, *ERA).status == 0 and holds(project, 1)
    assert run("check", project).status == 0
    assert run("undo", project).status == 0 and holds(project, 0)


@pytest.mark.parametrize("options", [("--ignore", "pinned-versions"), ("--exclude", "*.txt", "--exclude", "setup.py")])
def test_pins_can_be_left(project, options):
    assert run("apply", project, *ERA, *options).status == 0 and holds(project, 0)


def test_one_file_does_not_bring_the_others_pins(project):
    assert run("preview", project / "setup.py", *ERA, "--format", "json").json["changed"] == ["setup.py"]


def test_pins_can_be_declined(project):
    run("apply", project, *ERA, "--interactive", feed=b"q\n")
    assert holds(project, 0)


def test_branch_commits_them_last(project):
    (project / "setup.py").write_text("import torch\ntorch.nn.functional.softmax(torch.ones(2))\n")
    git(project, "init", "-q")
    git(project, "add", ".")
    git(project, "commit", "-qm", "Start")
    assert run("branch", project, *ERA).status == 0
    git(project, "checkout", "-q", "torch-migrate")
    assert (project / "requirements.txt").read_bytes() == PROJECT["requirements.txt"][1]
    assert git(project, "log", "--format=%s").splitlines() == ["Migrate pins: 2 edits", "Migrate nn: 1 edit", "Start"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_a_file_keeps_its_encoding_and_line_ends(project, encoding):
    (project / "requirements.txt").write_bytes("enum34\r\ntorch==1.4.0\r\n# café".encode(encoding))
    assert run("apply", project, *ERA).status == 0
    assert (project / "requirements.txt").read_bytes() == "torch==2.14.*\r\n# café".encode(encoding)


def test_a_named_file_is_taken_for_what_it_is(project):
    report = run("preview", project / "requirements.txt", *ERA, "--format", "json").json
    assert report["changed"] == ["requirements.txt"] and {each["status"] for each in report["findings"]} == {"fixed"}


def test_setup_py_takes_both_kinds_of_edit_in_one_run_or_two(project):
    old = "from setuptools import setup\nsetup(install_requires=[\n    'enum34',\n    'torch<1',\n])\nprint 'done'\n"
    new = "from setuptools import setup\nsetup(install_requires=[\n    'torch>=2.14',\n])\nprint('done')\n"
    for selections in (["default"], ["pins", "default"], ["python2", "default"]):
        (project / ".torch-migrate.json").unlink(missing_ok=True)
        (project / "setup.py").write_text(old)
        for selection in selections:
            run("apply", project, "--select", selection)
        assert (project / "setup.py").read_text() == new, selections
        assert run("check", project).status == 0
