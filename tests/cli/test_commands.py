import json
import os
import subprocess
from pathlib import Path

import pytest

from migrate.project.writing import journal

OLD = "import torch\nfrom torch.autograd import Variable\n\nx = Variable(torch.arange(0, 3))\n"
NEW = "import torch\n\nx = torch.arange(0, 3, dtype=torch.float)\n"
DOUBT = "import torch.nn.functional as F\n\n\ndef f(x):\n    return F.softmax(x)\n"


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return Path(name)


def findings(output, status):
    return [(f["rule"], f["path"], f["line"]) for f in json.loads(output.out)["findings"] if f["status"] == status]


def test_preview_writes_nothing_and_pipes_a_patch(cli):
    main = write("my project/main.py", OLD.rstrip())
    shown = cli("preview", "my project")
    assert (shown.status, os.listdir("my project"), main.read_text()) == (0, ["main.py"], OLD.rstrip())
    subprocess.run(["git", "apply"], input=shown.out, text=True, check=True)
    assert main.read_text() == NEW.rstrip()


def test_check_fails_until_apply_and_undo_restores(cli):
    main = write("main.py", OLD)
    assert cli("check").status == 1
    assert (cli("apply").status, main.read_text()) == (0, NEW)
    assert cli("check").status == 0
    assert (cli("undo").status, main.read_text(), os.listdir()) == (0, OLD, ["main.py"])
    assert "nothing to undo" in cli("undo").err


def test_a_clue_to_both_torch_and_python_is_named_once(cli):
    write("main.py", "import torch\nprint torch.ones(1)\n")
    assert "Python 2 (a print statement at main.py:2)" in cli("check").out


def test_the_record_outranks_from(cli):
    main = write("src/main.py", OLD)
    cli("apply", "--from", "0.3")
    main.write_text(later := NEW + "ids = torch.arange(0, 3)\n")
    for path in (".", "src", "src/main.py"):
        again = cli("apply", path, "--from", "0.3")
        assert (main.read_text(), "outranks --from" in again.out) == (later, True)


def test_a_partial_run_leaves_the_other_rules_their_era(cli):
    main = write("main.py", "import torch\nprint 1\nx = torch.arange(0, 3)\n")
    cli("apply", "--from", "0.3", "--from-python", "2.7", "--select", "python2")
    cli("apply")
    assert main.read_text() == "import torch\nprint(1)\nx = torch.arange(0, 3, dtype=torch.float)\n"


def test_a_to_do_stays_open_until_its_line_changes(cli):
    main = write("main.py", OLD + DOUBT)
    assert cli("apply").status == 1
    assert findings(cli("check", "--format", "json"), "todo") == [("softmax-dim", "main.py", 8)]
    main.write_text(main.read_text().replace("softmax(x)", "softmax(x, 1)"))
    assert cli("check").status == 0


def test_unsafe_makes_the_likely_edit(cli):
    main = write("main.py", DOUBT)
    assert (cli("apply", "--unsafe").status, "dim=1" in main.read_text()) == (0, True)


def test_a_file_that_cannot_be_read_is_named_and_the_rest_go_on(cli):
    main, bad = write("main.py", OLD), write("bad.py", "x = 1\ndef f(:\n")
    write("broken.ipynb", "{")
    done = cli("apply", "--format", "json")
    assert findings(done, "todo") == [("unreadable", "bad.py", 2), ("unreadable", "broken.ipynb", 1)]
    assert (done.status, main.read_text(), bad.read_text()) == (1, NEW, "x = 1\ndef f(:\n")


def test_settings_files_and_the_command_line(cli):
    main, other = write("main.py", OLD), write("other/main.py", OLD)
    write("pyproject.toml", '[tool.torch-migrate]\nfrom = "1.0"\nignore = ["autograd"]\nexclude = ["other/"]\n')
    assert cli("check").status == 0
    cli("apply", "--ignore", "nn")
    assert (main.read_text(), other.read_text()) == ("import torch\n\nx = torch.arange(0, 3)\n", OLD)


@pytest.mark.parametrize(
    ("words", "settings", "message"),
    [
        (["nowhere"], "", "nowhere: no such file"),
        (["--from", "old"], "", "--from: 'old' is not a version"),
        (["--to", "1.4"], "", "not between 2.0"),
        (["--select", "nope"], "", "no rule or family is called 'nope'"),
        ([], "[torch-migrate]\nform = 0.3\n", "setup.cfg: unknown setting 'form'"),
        ([], "[torch-migrate]\njobs = many\n", "setup.cfg: jobs: expected a whole number"),
    ],
)
def test_wrong_usage(cli, words, settings, message):
    write("setup.cfg", settings)
    refused = cli("check", *words)
    assert (refused.status, message in refused.err) == (2, True), refused.err


def test_undo_refuses_to_lose_later_edits(cli):
    main = write("main.py", OLD)
    cli("apply")
    main.write_text(NEW + "y = 1\n")
    assert (cli("undo").status, main.read_text()) == (2, NEW + "y = 1\n")
    assert (cli("undo", "--force").status, main.read_text()) == (0, OLD)


@pytest.mark.parametrize("fault", [OSError(28, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize("survived", range(8))
def test_an_interrupted_apply_loses_nothing(cli, monkeypatch, fault, survived):
    files = [write("a.py", OLD), write("b.py", OLD + "\n")]
    synced = []

    def fsync(descriptor, real=os.fsync):
        synced.append(os.path.isfile(descriptor))
        if synced[-1] and sum(synced) == survived + 1:
            raise fault
        real(descriptor)

    monkeypatch.setattr(os, "fsync", fsync)
    assert cli("apply").status in (2, 130)
    assert all(file.read_text().strip() in (OLD.strip(), NEW.strip()) for file in files)
    if journal.originals(Path()):
        assert cli("undo").status == 0
    assert [file.read_text() for file in files] == [OLD, OLD + "\n"]
    assert set(os.listdir()) - {journal.FOLDER} == {"a.py", "b.py"}
