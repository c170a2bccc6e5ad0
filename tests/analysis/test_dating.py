import os
import subprocess

import pytest

from fixers.analysis.dating import date_files
from fixers.engine import Job, migrate
from fixers.era import NEWEST_TORCH
from fixers.rule import catalogue
from migrate.outside_clues import outside_clues
from tests.support.rewriting import project_of

OLD = "from torch.autograd import Variable\nx = Variable(y, volatile=True)\n"
WRAPS = "from torch.autograd import Variable\nx = Variable(y)\n"
NEW = "import torch\nwith torch.no_grad():\n    pass\n"


def ranges(files, outside=(), **stated):
    return {
        path: (each.era.torch, each.newest)
        for path, each in date_files(project_of(files), outside=outside, **stated).items()
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (OLD, ((0, 3), (0, 3))),
        (WRAPS, ((0, 3), (0, 3))),
        (WRAPS + NEW, ((0, 4), NEWEST_TORCH)),
        (OLD + NEW, ((0, 4), NEWEST_TORCH)),
        ("import torch as th\nth.potrf(x.to(d))\n", ((0, 4), (1, 1))),
        ("from torch.cuda import amp\n", ((1, 6), NEWEST_TORCH)),
        ("import torch\ntry:\n    torch.compile(f)\nexcept AttributeError:\n    x.item()\n", ((0, 3), NEWEST_TORCH)),
        ("import torch\nprint x.item()\n", ((0, 4), (1, 4))),
    ],
)
def test_idioms(text, expected):
    assert ranges(text)["main.py"] == expected


def test_a_half_ported_project_is_dated_by_file():
    found = ranges({"old.py": OLD, "new.py": NEW, "wraps.py": WRAPS})
    assert found == {"old.py": ((0, 3), (0, 3)), "new.py": ((0, 4), NEWEST_TORCH), "wraps.py": ((0, 4), NEWEST_TORCH)}


def test_what_the_user_states_holds():
    assert ranges(OLD, torch=(1, 4))["main.py"] == ((1, 4), (1, 4))


def test_python_2_in_one_file_dates_the_others():
    datings = date_files(project_of({"a.py": "print 1\n", "b.py": "x = 1\n"}))
    assert datings["b.py"].era.python == (2, 7)
    assert [(clue.what, clue.path, clue.line) for clue in datings["b.py"].evidence if clue.about == "python"] == [
        ("a print statement", "a.py", 1)
    ]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("requirements.txt", "torchvision==0.5.0\ntorch==1.4.0+cpu  # pinned\n", ((1, 4), (1, 4))),
        ("requirements.txt", "torch>=1.1,<1.5\n", ((1, 1), (1, 5))),
        ("requirements.txt", "pytorch-lightning==1.2.0\n", ((0, 4), NEWEST_TORCH)),
        ("environment.yml", "dependencies:\n  - pytorch=1.0.1=py3.6\n", ((1, 0), (1, 0))),
        ("setup.py", "setup(install_requires=['torch>=1.8'])\n", ((1, 8), NEWEST_TORCH)),
        ("README.md", "Tested with **PyTorch 1.1.0**.\n", ((1, 1), (1, 1))),
        ("README.md", "Needs PyTorch 1.2+\n", ((1, 2), NEWEST_TORCH)),
        ("README.md", "Was for PyTorch 0.4, now for PyTorch 1.7\n", ((0, 4), NEWEST_TORCH)),
    ],
)
def test_pins_and_readme(tmp_path, name, text, expected):
    (tmp_path / name).write_text(text)
    assert ranges(NEW, outside_clues(tmp_path))["main.py"] == expected


def test_code_is_no_newer_than_its_last_commit(tmp_path):
    (tmp_path / "main.py").write_text(NEW)
    env = os.environ | {"GIT_AUTHOR_DATE": "2019-06-01T12:00:00"}
    for words in (
        ["init", "-q"],
        ["add", "."],
        ["-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qm", "m"],
    ):
        subprocess.run(["git", *words], cwd=tmp_path, env=env, check=True)
    assert ranges(NEW, outside_clues(tmp_path))["main.py"] == ((0, 4), (1, 1))


def test_code_that_only_worked_then_settles_the_doubt_elsewhere():
    doubtful = "import torch\nlengths = torch.tensor([7]) / 2\n"

    def statuses(text):
        project = project_of(text)
        made = migrate(Job(project, date_files(project), [catalogue()["tensor-division"]], project.numbers))
        return [finding.status for finding in made.plan.findings], made.datings["main.py"].newest

    assert statuses(doubtful) == (["todo"], NEWEST_TORCH)
    assert statuses(doubtful + "row = torch.ones(9)[torch.tensor([7]) / 3]\n") == (["fixed", "fixed"], (1, 5))
