"""Files as people really save them get the same edits, and keep every other byte."""

import json
import os
from pathlib import Path

import pytest

OLD = """import torch
from torch.autograd import Variable
# NOTE
net = torch.nn.Linear(2, 2)
if net:
    y = net(Variable(x, volatile=True))
"""
NEW = """import torch
# NOTE
net = torch.nn.Linear(2, 2)
if net:
    with torch.no_grad():
        y = net(x)
"""
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mixed": lambda text: text.replace("NOTE\n", "NOTE\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "latin-1": lambda text: ("# coding: latin-1\n" + text.replace("NOTE", "caf\xe9")).encode("latin-1"),
    "latin-1 undeclared": lambda text: text.replace("NOTE", "caf\xe9").encode("latin-1"),
    "gbk": lambda text: ("# -*- coding: gbk -*-\n" + text.replace("NOTE", "\u4e2d\u6587")).encode("gbk"),
    "gbk undeclared": lambda text: text.replace("NOTE", "\u4e2d\u6587").encode("gbk"),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "form feed": lambda text: text.replace("# NOTE", "\f").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_encodings_and_line_ends(cli, form):
    path = Path("d\xe9j\xe0 vu.py")
    path.write_bytes(SAVED[form](OLD))
    assert (cli("apply").status, path.read_bytes()) == (0, SAVED[form](NEW))


def test_modes_links_and_scripts(cli):
    script, locked = Path("train"), Path("locked.py")
    script.write_text("#!/usr/bin/env python\n" + OLD)
    locked.write_text(OLD)
    script.chmod(0o755)
    locked.chmod(0o444)
    Path("link.py").symlink_to("locked.py")
    cli("apply")
    assert [(path.read_text().endswith(NEW), path.stat().st_mode & 0o777) for path in (script, locked)] == [
        (True, 0o755),
        (True, 0o444),
    ]
    assert os.readlink("link.py") == "locked.py"


def test_folders_that_are_not_the_projects_own_are_named(cli):
    for name in ("main.py", "build/a.py", "env/lib/b.py", "third_party/c.py"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(OLD)
    Path(".gitignore").write_text("build/\n")
    Path("env/pyvenv.cfg").touch()
    report = json.loads(cli("preview", "--format", "json").out)
    assert report["changed"] == ["main.py"]
    assert [each["path"] for each in report["not_examined"]] == ["build/", "env/", "third_party/"]
    assert json.loads(cli("preview", "third_party", "--format", "json").out)["changed"] == ["c.py"]


def notebook(cells, version, **layout):
    key = "source" if version == 4 else "input"
    made = [
        {"cell_type": "code", key: cell.splitlines(True), "outputs": [{"text": "Variable containing: \u00e9"}]}
        for cell in cells
    ]
    made.insert(1, {"cell_type": "markdown", "source": ["`Variable(x)`"]})
    body = {"cells": made} if version == 4 else {"worksheets": [{"cells": made}]}
    return json.dumps({**body, "metadata": {"z": 1.10}, "nbformat": version}, **layout)


@pytest.mark.parametrize("version", [3, 4])
@pytest.mark.parametrize("layout", [{"indent": 1, "ensure_ascii": False}, {"indent": 2}, {}])
def test_notebooks_change_only_in_their_code(cli, version, layout):
    before = [
        "%matplotlib inline\nimport torch\nfrom torch.autograd import Variable",
        "%%bash\nVariable(x)",
        "loss = Variable(torch.ones(2)).sum()\nif loss:\n    !echo Variable(x)\nrest = (1\n% 2)",
        "print(loss.data[0])  # \u00e9",
    ]
    after = [
        "%matplotlib inline\nimport torch",
        before[1],
        before[2].replace("Variable(torch.ones(2))", "torch.ones(2)"),
        "print(loss.item())  # \u00e9",
    ]
    path = Path("lesson.ipynb")
    path.write_text(notebook(before, version, **layout))
    report = json.loads(cli("apply", "--format", "json").out)
    assert path.read_text() == notebook(after, version, **layout)
    assert [(f["cell"], f["line"]) for f in report["findings"] if f["rule"] == "scalar-index"] == [(5, 1)]


def test_a_cell_that_is_not_python_is_named(cli):
    Path("lesson.ipynb").write_text(notebook([OLD, "x = 1\nnow some prose"], 4))
    report = json.loads(cli("apply", "--format", "json").out)
    assert [(f["rule"], f["cell"], f["line"]) for f in report["findings"] if f["status"] == "todo"] == [
        ("unreadable", 3, 2)
    ]
    assert Path("lesson.ipynb").read_text() == notebook([NEW, "x = 1\nnow some prose"], 4)
