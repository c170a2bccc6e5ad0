"""The record knows files by content, and a migration in several runs gives what one run would."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.cli.test_commands import findings, write

HALVES = "import torch\nn = torch.LongTensor([5, 7])\nprint((n / 2).tolist())\n"
UPSAMPLES = """import torch
import torch.nn.functional as F
from torch.autograd import Variable


def enlarge(x):
    return F.upsample(Variable(x), scale_factor=2, mode='bilinear')


def rates(count):
    return torch.arange(0, count) / 2
"""
"""Its port is also old code, with another meaning."""
PROJECT = {
    "requirements.txt": "torch==0.3.1\n",
    "models/net.py": """import torch
from torch.autograd import Function, Variable


class Double(Function):
    def forward(self, x):
        return x * 2

    def backward(self, grad):
        return grad * 2


def half(lengths):
    return Variable(lengths / 2)
""",
    "train.py": """from models.net import *

x = Variable(torch.ones(2), volatile=True)
print(Double()(x), half(torch.LongTensor([5, 7])))
""",
    "tools/steps.py": "import torch\nprint(torch.arange(0, 3))\n",
}
RELEASED = Path(__file__).parents[1] / "fixtures" / "released_undo"


def git(*words):
    subprocess.run(
        ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *words], check=True, capture_output=True
    )


def commit_all():
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "m")


def lay_out(files, folder="."):
    for name, text in files.items():
        write(Path(folder, name), text)


def texts(names, folder="."):
    return {name: Path(folder, name).read_text("latin-1") for name in names}


def forget_undo():
    for folder in list(Path().rglob(".torch-migrate-undo")):
        shutil.rmtree(folder)


@pytest.mark.parametrize("pinned", [True, False])
@pytest.mark.parametrize("originals_in", ["undo", "git"])
@pytest.mark.parametrize(
    "runs",
    [
        [["models"], ["."]],
        [["train.py"], ["."]],
        [["tools"], ["models"], ["train.py"], ["."]],
        [[".", "--exclude", "train.py"], ["."]],
        [[".", "--select", "autograd,pins"], ["."]],
    ],
    ids=str,
)
def test_several_runs_give_what_one_would(cli, runs, originals_in, pinned):
    files = {name: text for name, text in PROJECT.items() if pinned or name.endswith(".py")}
    for folder in ("whole", "parts"):
        lay_out(files, folder)
        Path(folder, ".git").mkdir()
    assert cli("apply", "whole").status == 0
    os.chdir("parts")
    for words in runs:
        if originals_in == "git":
            forget_undo()
            commit_all()
        last = cli("apply", *words)
    assert texts(files) == texts(files, "../whole")
    assert "rounding_mode" in texts(files)["models/net.py"] and "Double.apply" in texts(files)["train.py"]
    assert (last.status, cli("check").status) == (0, 0)


def test_a_later_run_reports_only_its_own_edits_and_undo_takes_back_only_those(cli):
    lay_out(PROJECT)
    assert cli("apply", "models").status == 1
    after_first = texts(PROJECT)
    second = cli("apply", "--format", "json")
    assert ("tensor-division", "models/net.py", 14) not in findings(second, "fixed")
    assert "legacy-function" in {rule for rule, _, _ in findings(second, "fixed")}
    cli("undo")
    assert texts(PROJECT) == after_first


@pytest.mark.parametrize(("line", "belongs"), [("from nets.half import n", True), ("import numpy as nets", False)])
def test_outside_git_a_folder_belongs_to_the_script_above_that_imports_it(cli, line, belongs):
    lay_out({"nets/half.py": HALVES, "main.py": f"import torch\n{line}\ntorch.autograd.Variable(1, volatile=True)\n"})
    assert ("trunc" in cli("preview", "nets").out) == belongs


def test_a_port_that_the_user_has_edited_is_not_written_over(cli):
    lay_out(PROJECT)
    cli("apply", "models")
    net = write("models/net.py", Path("models/net.py").read_text() + "MINE = 1\n").read_text()
    assert cli("apply").status in (0, 1)
    assert Path("models/net.py").read_text().endswith(net[net.index("def half") :])


def test_edits_that_a_first_run_was_asked_for_are_kept_by_the_second(cli):
    doubt = "import torch.nn.functional as F\n\n\ndef unused(x):\n    return F.softmax(x)\n"
    lay_out(PROJECT | {"models/doubt.py": doubt})
    cli("apply", "models", "--unsafe")
    assert (cli("apply").status, "dim=1" in Path("models/doubt.py").read_text()) == (0, True)
    assert "Double.apply" in Path("train.py").read_text()


def test_an_edit_that_was_declined_stays_declined(cli, monkeypatch):
    lay_out({"requirements.txt": "torch==0.3.1\n", "a/net.py": UPSAMPLES, "b.py": HALVES})
    answers = iter("nyyyyy")
    monkeypatch.setattr("click.prompt", lambda *_, **__: next(answers))
    cli("apply", "a", "-i")
    chosen = Path("a/net.py").read_text()
    assert (cli("apply").status, Path("a/net.py").read_text()) == (1, chosen)


@pytest.mark.parametrize("put_back", [["main.py"], ["main.py", "requirements.txt"]])
@pytest.mark.parametrize("since", ["", "print('more')\n"])
def test_an_original_that_is_put_back_is_an_original_again(cli, put_back, since):
    files = {"main.py": HALVES, "requirements.txt": "torch==1.4.0\n"}
    lay_out(files)
    cli("apply")
    port, record = texts(files), Path(".torch-migrate.json").read_text()
    forget_undo()
    lay_out({name: files[name] + since * name.endswith(".py") for name in put_back})
    assert cli("apply").status == 0
    assert texts(files) == port | {"main.py": port["main.py"] + since}
    assert since or put_back == ["main.py"] or Path(".torch-migrate.json").read_text() == record


@pytest.mark.parametrize(
    "change", [str, lambda text: text.replace("'", '"') + "\n\nEXTRA = 1\n"], ids=["same", "edited"]
)
def test_a_port_that_is_moved_is_still_a_port(cli, change):
    lay_out({"net.py": UPSAMPLES + "ids = torch.arange(0, 3, dtype=torch.long) / 2\n", "main.py": HALVES})
    cli("apply", "--from", "0.3", "--ignore", "tensor-division")
    port = change(Path("net.py").read_text())
    Path("net.py").unlink()
    moved = write("lib/layers.py", port)
    again = cli("apply", "--from", "0.3", "--ignore", "tensor-division")
    assert (moved.read_text(), "2 of these files were migrated before" in again.out) == (port, True)


def test_a_file_that_is_added_later_is_todays_code_unless_it_shows_its_age(cli):
    lay_out({"main.py": HALVES, "requirements.txt": "torch==1.4.0\n"})
    cli("apply")
    new = write("new.py", HALVES.replace("5", "9"))
    old = write("old.py", "import torch\nx = torch.autograd.Variable(torch.arange(0, 3), volatile=True)\n")
    assert cli("apply").status == 0
    assert ("trunc" in new.read_text(), "dtype=torch.float" in old.read_text()) == (False, True)


@pytest.mark.parametrize("name", ["second.py", "third_party/second.py"])
def test_a_file_that_was_passed_over_keeps_the_era_of_the_pin_as_it_was(cli, name):
    lay_out({"main.py": HALVES, "requirements.txt": "torch==1.4.0\n", name: f"{HALVES}!pip install x\n"})
    cli("apply")
    mended = write(name, f"{HALVES}# mended\n")
    assert (cli("apply", mended.parent).status, "trunc" in mended.read_text()) == (0, True)


@pytest.mark.parametrize(("era", "truncates"), [("1.4", True), ("1.8", False)])
def test_from_settles_the_to_do_that_asked_for_it(cli, era, truncates):
    main = write("main.py", HALVES + "x = torch.autograd.Variable(n).to('cpu')\n")
    assert "say which it is with --from" in " ".join(cli("apply").out.split())
    assert (cli("apply", "--from", era).status, "trunc" in main.read_text()) == (0, truncates)
    assert cli("check").status == 0


def test_a_clue_that_contradicts_the_pin_is_named(cli):
    lay_out({"main.py": "import torch\ntorch.gesv(b, a)\n", "requirements.txt": "torch==1.13.1\n"})
    (notice,) = json.loads(cli("check", "--format", "json").out)["notices"]
    assert "`torch==1.13.1`" in notice and "`torch.gesv` at main.py:2" in notice


@pytest.mark.parametrize("originals_in", ["undo", "git"])
def test_a_record_of_the_first_release_knows_a_source_that_was_put_back(cli, originals_in):
    shutil.copytree(RELEASED / "original", ".", dirs_exist_ok=True)
    commit_all()
    shutil.copytree(RELEASED / "two_runs", ".", dirs_exist_ok=True, copy_function=shutil.copyfile)
    if originals_in == "git":
        forget_undo()
    ports = texts(["lib/net.py", "main.py"])
    assert cli("check").status == 0
    git("checkout", "lib/net.py")
    cli("apply")
    assert texts(ports) == ports


VERIFY = ("verify", "--run", "python main.py", "--no-speed", "--seeds", "1", "--format", "json")


@pytest.mark.parametrize(("pin", "options"), [("torch==1.4.0\n", []), ("", ["--from", "1.4"])])
def test_verify_after_apply_dates_the_original_by_the_original(cli, pin, options):
    lay_out({"main.py": HALVES, "requirements.txt": pin})
    cli("apply", *options)
    commit_all()
    report = json.loads(cli(*VERIFY).out)
    assert (report["verification"]["verdict"], report["eras"][0]["torch"]) == ("equivalent", "1.4")


def test_the_reference_has_the_pinned_release_of_each_package(cli):
    code = "from PIL import Image\nprint(Image.frombytes('L', (4, 1), b'0az0').resize((2, 1){}).tobytes())\n"
    lay_out({"a/main.py": code.format(""), "a/requirements.txt": "torch==1.0.0\nPillow==7.1.2\n"})
    write("b/main.py", code.format(", Image.NEAREST"))
    assert list(json.loads(cli("preview", "a", "--format", "json").out)["changed"]) == ["requirements.txt"]
    assert json.loads(cli(*VERIFY, "a", "b").out)["verification"]["verdict"] == "differs"
