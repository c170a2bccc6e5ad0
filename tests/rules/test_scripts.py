"""Dockerfiles, shell and Slurm scripts, and CI files."""

import pytest

from tests.support.repositories import git, isolate, repository, run
from tests.support.rewriting import rewrite_whole

LAUNCH = "python -m torch.distributed.launch --nproc_per_node=8 train.py --lr 1"
TORCHRUN = "torchrun --nproc_per_node=8 train.py --lr 1"
OPTION = (
    "import argparse\nparser = argparse.ArgumentParser()\nparser.add_argument('--local_rank', type=int, default=0)\n"
)
READ = "print(parser.parse_args().local_rank)\n"


def ported(path, text, code="", select=("scripts", "local-rank")):
    texts, said = rewrite_whole({path: text, "train.py": code}, "1.8", select=select)
    return texts[path], [(status, message) for _, status, where, message in said if where == path]


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        (LAUNCH, TORCHRUN, OPTION + READ),
        (LAUNCH, TORCHRUN, "print(1)\n"),
        (
            "$PY -u -m torch.distributed.launch \\\r\n  --use_env \\\r\n  $SCRIPT",
            "$PY -u -m torch.distributed.run \\\r\n  $SCRIPT",
            "",
        ),
        (
            'python2.7 -u "$ROOT/train.py" && python3.6 ./train.py',
            'python3 -u "$ROOT/train.py" && python3 ./train.py',
            "",
        ),
    ],
)
def test_a_certain_edit(before, after, code):
    assert ported("go.sh", before, code)[0] == after
    assert ported("go.sh", after, code) == (after, [])


@pytest.mark.parametrize(
    ("text", "code", "select", "status"),
    [
        (LAUNCH, OPTION + READ, ["scripts"], "todo"),
        (LAUNCH, OPTION + READ + "import os\nos.environ['LOCAL_RANK'] = '0'\n", ["scripts", "local-rank"], "note"),
        (LAUNCH, "import sys\nrank = int(sys.argv[1][-1])\n", ["scripts"], "todo"),
        (LAUNCH.replace("train.py", "elsewhere.py"), "", ["scripts"], "todo"),
    ],
)
def test_the_launcher_stays_where_torchrun_might_give_a_wrong_rank(text, code, select, status):
    new, said = ported("go.sh", text, code, select)
    assert new == text and [each[0] for each in said] == [status]


@pytest.mark.parametrize(
    ("path", "text", "words"),
    [
        ("Dockerfile.gpu", "FROM nvcr.io/nvidia/pytorch:20.12-py3", "the torch of December 2020"),
        ("docker/train.dockerfile", "FROM nvidia/cuda:10.2-devel-ubuntu18.04", "CUDA 10.2"),
        ("Dockerfile", "FROM ubuntu:18.04\nRUN apt-get install python3-pip", "Python 3.6"),
        ("Dockerfile", 'ARG PYTORCH="1.6.0"\nFROM pytorch/pytorch:${PYTORCH}-devel', "selects torch 1.6"),
        (".gitlab-ci.yml", "image: pytorch/pytorch:1.4-cuda10.1-cudnn7-runtime", "has torch 1.4"),
        (".github/workflows/ci.yml", "torch-version:\n  - 1.4.0\n  - 2.14.0\n", "selects torch 1.4"),
        ("job.sbatch", "module load cuda/10.1 python/3.11", "than cuda/10.1,"),
        ("requirements.txt", "--extra-index-url https://wheels.invalid/whl/cu113", "no builds"),
        ("go.sh", "pip install a -f https://wheels.invalid/whl/torch-1.8.0+cu111.html", "no builds"),
        ("go.sh", "python2 -m pip install six\npython2 train.py", "Name a newer one"),
    ],
)
def test_one_to_do(path, text, words):
    new, [(status, message)] = ported(path, text)
    assert (new, status) == (text, "todo") and words in message


def test_current_and_commented_lines_stay():
    text = (
        f"# {LAUNCH}\nFROM pytorch/pytorch:2.14.1-cuda13.0-cudnn9-devel\nFROM nvidia/cuda:13.0.0-devel-ubuntu24.04\n"
        "FROM ubuntu:18.04\nRUN conda install x && python3.12 train.py --torch 1.5 && ipython2\n"
        "ENV TORCH_CUDA_ARCH_LIST 7.5"
    )
    assert ported("Dockerfile", text) == (text, [])


def test_branch_gives_each_family_its_part_of_a_file(tmp_path, monkeypatch):
    isolate(tmp_path, monkeypatch)
    script = f"pip install torch==1.8.1\n{LAUNCH}\n"
    root = repository(tmp_path / "project", {"train.py": "import torch\n", ".github/workflows/ci.yml": script})
    assert run("branch", root).status == 0
    assert git(root, "show", "torch-migrate~:.github/workflows/ci.yml").split("\n")[1] == TORCHRUN
    assert "torch~=2.14.0" in git(root, "show", "torch-migrate:.github/workflows/ci.yml")
    assert git(root, "log", "-2", "--format=%s", "torch-migrate") == "Migrate pins: 1 edit\nMigrate scripts: 1 edit"
