import os
import subprocess

import pytest

from fixers.dating.ranges import date_files
from fixers.engine.catalogue import catalogue
from fixers.engine.jobs import Job, migrate
from fixers.releases.era import NEWEST_TORCH
from migrate.project.evidence import Evidence, last_commit
from migrate.project.tree import Tree
from tests.support.rewriting import project_of

OLD = "from torch.autograd import Variable\nx = Variable(y, volatile=True)\n"
WRAPS = "from torch.autograd import Variable\nx = Variable(y)\n"
NEW = "import torch\nwith torch.no_grad():\n    pass\n"


def dated(files, folder=None, **stated):
    around = {"around": Evidence(Tree(folder), {}, last_commit(folder)).around} if folder else {}
    return date_files(project_of(files), **around, **stated)


def commit(folder, day):
    (folder / "main.py").write_text(NEW)
    env = os.environ | {"GIT_AUTHOR_DATE": f"{day}T12:00:00"}
    for words in (
        ["init", "-q"],
        ["add", "."],
        ["-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qm", "m"],
    ):
        subprocess.run(["git", *words], cwd=folder, env=env, check=True)


def ranges(files, folder=None, **stated):
    return {path: (each.era.torch, each.newest) for path, each in dated(files, folder, **stated).items()}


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
        ("requirements.txt", "torch>=1.1,<1.5\n", ((1, 1), (1, 4))),
        ("requirements.txt", "torchvision==0.5.0\n", ((1, 4), (1, 4))),
        ("requirements.txt", "torchvision==0.2.1\n", ((0, 4), NEWEST_TORCH)),
        ("requirements.txt", "Torch (==1.2.0)\n# torch==1.8.1\n", ((1, 2), (1, 2))),
        ("requirements.txt", "torch==0.4.1.post2\n", ((0, 4), (0, 4))),
        ("requirements.txt", "torch==1.0.0.dev20181105\n", ((1, 0), (1, 0))),
        ("requirements.txt", "torch==1.4.0; python_version<'3'\ntorch==1.8.1; python_version>'3'\n", ((1, 4), (1, 8))),
        ("requirements.txt", "./wheels/torch-0.4.1-cp36-cp36m-linux_x86_64.whl\n", ((0, 4), (0, 4))),
        ("dev-requirements.txt", "torch~=1.6.0\n", ((1, 6), (1, 6))),
        ("conda.yaml", "dependencies:\n  - pytorch 1.4.0\n", ((1, 4), (1, 4))),
        ("pyproject.toml", '[tool.poetry.dependencies]\ntorch = "^1.7"\n', ((1, 7), (1, 13))),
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
    assert ranges(NEW, tmp_path)["main.py"] == expected


@pytest.mark.parametrize(("day", "newest"), [("2019-06-01", (1, 1)), ("2018-03-01", (0, 4)), ("2024-02-01", (2, 2))])
def test_code_is_no_newer_than_its_last_commit(tmp_path, day, newest):
    commit(tmp_path, day)
    assert ranges(NEW, tmp_path)["main.py"] == ((0, 4), newest)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "latin-1"])
def test_a_pin_is_read_as_people_save_it(tmp_path, encoding):
    mark = "\ufeff" * (encoding == "utf-16-be")
    (tmp_path / "requirements.txt").write_bytes(f"{mark}torch==1.4.0\r\n# café\r\n".encode(encoding))
    assert ranges(NEW, tmp_path)["main.py"] == ((1, 4), (1, 4))


def test_the_nearest_pin_counts_up_to_the_root_of_the_repository(tmp_path):
    for folder, pin in {"": "1.0.0", "repo": "1.4.0", "repo/src/new": "1.8.1"}.items():
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        (tmp_path / folder / "requirements.txt").write_text(f"torch=={pin}\n")
    (tmp_path / "repo/.git").mkdir()
    files = {"a.py": NEW, "new/b.py": NEW}
    assert ranges(files, tmp_path / "repo/src") == {"a.py": ((1, 4), (1, 4)), "new/b.py": ((1, 8), (1, 8))}
    (tmp_path / "repo/requirements.txt").unlink()
    assert ranges(files, tmp_path / "repo/src")["a.py"] == ((0, 4), NEWEST_TORCH)


def test_a_project_within_a_project_does_not_take_its_pins(tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "requirements.txt").write_text("torch==2.5.1\nnumpy==2.1.0\n")
    (tmp_path / "old/requirements.txt").write_text("torch==1.2.0\n")
    assert dated({"old/a.py": NEW}, tmp_path)["old/a.py"].releases("numpy")[1] == (1, 17)


@pytest.mark.parametrize("text", [OLD, "import torch\nx.cuda(async=True)\n", "from torch.cuda import amp\n"])
def test_an_exact_pin_outranks_any_clue(tmp_path, text):
    (tmp_path / "requirements.txt").write_text("torch==1.1.0\n")
    assert set(ranges({"main.py": text, "other.py": NEW}, tmp_path).values()) == {((1, 1), (1, 1))}


@pytest.mark.parametrize(
    ("use", "beside"),
    [
        ("box.to(3)", "class Box:\n    def to(self, size): pass\n"),
        ("stock.item(0)", "class Stock:\n    def item(self, index): pass\n"),
        ("flags.bool('fast')", "class Flags:\n    def bool(self, name): pass\n"),
        ("Squeeze(64, reduction=16)", ""),
        ("self.block(64, reduction=16)", "class Net:\n    def block(self, size, reduction): pass\n"),
        ("dict(rounding_mode='up')", ""),
        ("import numpy as np\nnp.load(path).item()", ""),
        ("import numpy as np\nstats = np.load(path)\nstats.item()", ""),
        ("x.data.numpy().item()", ""),
        ("import torch_tools\ntorch_tools.clip_grad_norm_(x)", ""),
    ],
)
def test_names_that_are_not_torchs_are_no_clue(use, beside):
    assert ranges({"main.py": f"{OLD}{use}\n", "other.py": beside})["main.py"] == ((0, 3), (0, 3))


def test_the_files_of_a_program_share_an_era():
    found = ranges({"main.py": f"import stem\n{OLD}", "stem.py": "import leaf\n", "leaf.py": "", "later.py": NEW})
    assert [found[name] for name in ("main.py", "stem.py", "leaf.py")] == [((0, 3), (0, 3))] * 3
    assert found["later.py"] == ((0, 4), NEWEST_TORCH)
    assert set(ranges({"main.py": f"import later\n{OLD}", "later.py": NEW}).values()) == {((0, 4), NEWEST_TORCH)}


def test_a_file_that_programs_of_two_eras_share_is_in_doubt():
    found = ranges({"old.py": f"import net\n{OLD}", "new.py": f"import net\n{NEW}", "net.py": ""})
    assert found["net.py"] == ((0, 3), NEWEST_TORCH)


def test_new_code_does_not_date_a_project_that_merely_lies_beside_it():
    found = ranges({"main.py": "import torch\ntorch.compile(f)\n", "legacy/a.py": NEW, "tools/b.py": "import torch\n"})
    assert (found["legacy/a.py"], found["tools/b.py"]) == (((0, 4), NEWEST_TORCH), ((2, 0), NEWEST_TORCH))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"main.py": "{1: 2}.iteritems()\n"}, ((2, 7), True)),
        ({"main.py": "table.iteritems()\n", "other.py": "import pandas\n"}, ((3, 6), False)),
        ({"main.py": "import six\nsix.iteritems(table)\n"}, ((3, 6), False)),
        ({"main.py": "cache.has_key(1)\n", "cache.py": "class C:\n    def has_key(self, k): pass\n"}, ((3, 6), False)),
        ({"main.py": "import util\nprint('a', 1)\n", "util.py": "print 'b'\n"}, ((2, 7), True)),
        ({"main.py": "import util\n", "util.py": "xrange(1)\n", "new.py": "f'{1}'\n"}, ((2, 7), True)),
        ({"main.py": "x = 1\n", "scripts/old.py": "print 'b'\n"}, ((3, 6), False)),
    ],
)
def test_which_python(files, expected):
    dating = dated(files)["main.py"]
    assert (dating.era.python, dating.python_known) == expected


def test_a_file_that_python_2_cannot_read_is_not_python_2_whatever_is_stated():
    found = dated({"old.py": "x = 1 / 2\n", "new.py": "print(f'{1 / 2}')\n"}, python=(2, 7))
    assert [each.era.python[0] for each in found.values()] == [2, 3]


def test_a_pin_of_python_outranks_all_but_syntax(tmp_path):
    (tmp_path / "environment.yml").write_text("dependencies:\n  - python=3.7\n")
    found = dated({"main.py": "def unused():\n    xrange(1)\n", "old.py": "print 1\n"}, tmp_path)
    assert [each.era.python for each in found.values()] == [(3, 7), (2, 7)]


@pytest.mark.parametrize(
    ("pins", "day", "package", "expected"),
    [
        ("torch==1.0.0\nPillow==7.1.2", None, "pillow", ((7, 1, 2), (7, 1, 2))),
        ("torch==1.8.1\npillow==6.2.2", "2021-06-01", "pillow", ((6, 2, 2), (6, 2, 2))),
        ("torch==1.8.1\npillow<7", None, "pillow", ((6, 2, 2), (6, 2, 2))),
        ("torch==1.0.0\npillow>=7", None, "pillow", ((7, 0), (7, 0))),
        ("torch==1.2.0", None, "pillow", ((6, 1), (6, 1))),
        ("torch==1.4.0", None, "pillow", ((6, 2, 1), (7, 0))),
        ("torch==1.1.0", "2020-03-01", "pillow", ((6, 0), (7, 0))),
        ("torch==1.2.0", "2026-03-01", "pillow", ((6, 1), (6, 1))),
        ("torch==1.4.0", "2021-06-01", "torchvision", ((0, 5), (0, 5))),
        ("torch==1.0.0\ntorchvision==0.2.2", None, "torchvision", ((0, 2, 2), (0, 2, 2))),
        ("torch==2.5.1\nnumpy==1.26.4", None, "numpy", ((1, 26, 4), (1, 26, 4))),
    ],
)
def test_a_package_has_its_pin_or_else_the_projects_date(tmp_path, pins, day, package, expected):
    (tmp_path / "requirements.txt").write_text(pins)
    if day:
        commit(tmp_path, day)
    assert dated(NEW, tmp_path)["main.py"].releases(package) == expected


def test_code_that_only_worked_then_settles_the_doubt_elsewhere():
    doubtful = "import torch\nlengths = torch.tensor([7]) / 2\n"

    def statuses(text):
        project = project_of(text)
        made = migrate(Job(project, date_files(project), [catalogue()["tensor-division"]], project.numbers))
        return [finding.status for finding in made.plan.findings], made.datings["main.py"].newest

    assert statuses(doubtful) == (["todo"], NEWEST_TORCH)
    assert statuses(doubtful + "row = torch.ones(9)[torch.tensor([7]) / 3]\n") == (["fixed", "fixed"], (1, 5))
