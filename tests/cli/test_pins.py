"""Pins follow the migration through every command."""

import random

import pytest

from migrate.project.tree import Tree
from migrate.run.pins import raise_pins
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


def raised(text, target=(2, 14)):
    pins = raise_pins(Tree(None, {"pins": text.encode()}), ["pins"], target)
    return pins.changes["pins"].after.decode() if pins.changes else text, [item.status for item in pins.items]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("torch == 1.4.0+cu100 ; sys_platform == 'linux'", "torch == 2.14.* ; sys_platform == 'linux'"),
        ("\ufefftorch>=1.0,<2", "\ufefftorch>=2.14"),
        ("  - pytorch::pytorch=0.4.1=py27_cuda9.0_1", "  - pytorch::pytorch=2.14"),
        ("  - python=2.7", "  - python=3.11"),
        ("install_requires = torch~=1.4", "install_requires = torch>=2.14"),
        ("python_requires = >=2.7, <3", "python_requires = >=3.11"),
        ('requires-python = "<3.7"', 'requires-python = ">=3.11"'),
        ('dependencies = ["torch<2", "torchvision==0.5.0"]', 'dependencies = ["torch>=2.14", "torchvision==0.29.*"]'),
        ('torch = "^1.4"', 'torch = "^2.14"'),
        ('torch = { version = "1.4.0", optional = true }', 'torch = { version = "2.14.*", optional = true }'),
    ],
)
def test_a_pin_that_rules_out_the_target_is_raised_once(before, after):
    assert raised(before + "\n")[0] == after + "\n"
    assert raised(after) == (after, [])


@pytest.mark.parametrize(
    "line",
    [
        *(
            "torch",
            "torch>=0.4",
            "torch==2.14.1",
            "pytorch-lightning==1.0",
            "efficientnet-pytorch==0.6",
            "ipython==5.0",
        ),
        *(
            "  - python=3.12",
            'python = "^3.6"',
            "python_requires = >=2.7",
            "# 'torch==0.4'",
            "torch==1.0  # torch-migrate: ignore",
        ),
        'description = "A port of torch==0.4 code"',
    ],
)
def test_other_lines_stay(line):
    assert raised(line) == (line, [])


@pytest.mark.parametrize("line", ["torch==1.4.0 \\\n    --hash=sha256:00", "wheels/torch-0.3.1-cp27-none-any.whl"])
def test_hashes_and_wheels_are_left_to_a_person(line):
    assert raised(line) == (line, ["todo"])


def test_torchvision_matches_the_target():
    assert raised("torchvision==0.2.1", (2, 1))[0] == "torchvision==0.16.*"


def test_a_raised_pin_allows_the_target():
    draw = random.Random(0)
    for _ in range(200):
        operator = draw.choice(["==", "===", "=", "<", "<=", ">", ">=", "~=", "^", "~", ""])
        spec, target = f"{operator}{draw.randrange(3)}.{draw.randrange(15)}.1", (2, draw.randrange(15))
        assert raised(raised(f"torch{spec}", target)[0], target)[1] == [], spec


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
