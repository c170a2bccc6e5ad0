"""A notebook's code gets the edits that a script would, and IPython can still run it."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fixers.releases.era import Era
from fixers.syntax import parse_module
from migrate.project.sources.document import decode_document
from migrate.project.sources.magics import mask
from migrate.verify.instrument.tree import instrument_text

IMPORTS = "import torch\nfrom torch.autograd import Variable\n"
OLD, NEW = "x = Variable(torch.ones(2))", "x = torch.ones(2)"
VOLATILE = "net = torch.nn.Linear(2, 2)\nx = Variable(torch.ones(2), volatile=True)\n"


def notebook(cells, version=4, **layout):
    key = "source" if version == 4 else "input"
    made = [
        {"cell_type": "code", key: cell.splitlines(True), "outputs": [{"text": "Variable containing: \u00e9"}]}
        for cell in cells
    ]
    made.insert(1, {"cell_type": "markdown", "source": ["`Variable(x)`"]})
    body = {"cells": made} if version == 4 else {"worksheets": [{"cells": made}]}
    return json.dumps({**body, "metadata": {"z": 1.10}, "nbformat": version}, **layout)


def applied(cli, content, *options):
    """The new content, and each to-do's cell, line and message."""
    path = Path("lesson.ipynb")
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    findings = json.loads(cli("apply", "--format", "json", *options).out)["findings"]
    todos = [(each.get("cell"), each["line"], each["message"]) for each in findings if each["status"] == "todo"]
    return path.read_bytes() if isinstance(content, bytes) else path.read_bytes().decode(), todos


@pytest.mark.parametrize("version", [3, 4])
@pytest.mark.parametrize("layout", [{"indent": 1, "ensure_ascii": False}, {"indent": 2}, {}])
def test_notebooks_change_only_in_their_code(cli, version, layout):
    before = [
        "%matplotlib inline\nimport torch\nfrom torch.autograd import Variable",
        "%%bash\nprint loss.data[0]",
        "loss = Variable(torch.ones(2)).sum()\nif loss:\n    !echo loss.data[0]\nrest = (1\n% 2)",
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


CELLS = {
    "timed code is code": (
        [IMPORTS + OLD, "%timeit -n 10 Variable(x)", "%time y = Variable(x)"],
        ["import torch\n" + NEW, "%timeit -n 10 x", "%time y = x"],
    ),
    "timed code binds names": (
        ["import torch\nn = torch.ones(2).long()", "%time n = n.float()", "half = n / 2"],
        None,
    ),
    "a magic binds names": (["import torch\nn = torch.ones(2).long()", "n = %time 3.0", "half = n + 0.5"], None),
    "a magic keeps its import": (
        [IMPORTS + OLD, "%timeit y = Variable(x)"],
        [IMPORTS + NEW, "%timeit y = Variable(x)"],
    ),
    "a magic moves with its block": (
        [IMPORTS + VOLATILE + "for i in z:\n    y = net(x)\n    !echo a \\\n  b\n    w = net(y)"],
        [
            f"import torch\nnet = torch.nn.Linear(2, 2)\n{NEW}\nwith torch.no_grad():\n"
            "    for i in z:\n        y = net(x)\n        !echo a \\\n  b\n        w = net(y)"
        ],
    ),
    "an import goes below the cell magic": (
        ["%%bash\necho a", "%%time\nprint reduce(f, y)"],
        ["%%bash\necho a", "%%time\nfrom functools import reduce\n\nprint(reduce(f, y))"],
    ),
    "magics of every form": (
        [IMPORTS + "!echo (it's\nx.*a*?\nx.sum??\ncd my data\nenv = f(\n    1)\n!echo '''\n" + OLD],
        ["import torch\n!echo (it's\nx.*a*?\nx.sum??\ncd my data\nenv = f(\n    1)\n!echo '''\n" + NEW],
    ),
    "an indented cell": ([IMPORTS + "a = 1", f"  {OLD}\n\n  z = 1"], ["import torch\na = 1", f"  {NEW}\n\n  z = 1"]),
    "crlf": (
        [(IMPORTS + "%pylab\n" + VOLATILE + "y = net(x)").replace("\n", "\r\n")],
        [f"import torch\r\n%pylab\r\nnet = torch.nn.Linear(2, 2)\r\n{NEW}\r\nwith torch.no_grad():\r\n    y = net(x)"],
    ),
    "half an emoji": ([IMPORTS + OLD + "  # \ud83d"], ["import torch\n" + NEW + "  # \ud83d"]),
}


@pytest.mark.parametrize("name", CELLS)
def test_cells(cli, name):
    before, after = CELLS[name]
    assert applied(cli, notebook(before), "--from", "0.3")[0] == notebook(after or before)


SAVED = {
    "escaped html": lambda code: notebook([code + "  # <a/>"]).replace("<", "\\u003C").replace("/", "\\/"),
    "one string": lambda code: json.dumps({"cells": [{"cell_type": "code", "source": code + "\n# \xe9"}]}),
    "one item": lambda code: json.dumps({"cells": [{"cell_type": "code", "source": [code]}]}),
    "bare lines": lambda code: json.dumps(
        {"worksheets": [{"cells": [{"cell_type": "code", "input": code.split("\n")}]}]}
    ),
    "bom and crlf": lambda code: "\ufeff" + notebook([code], indent=1).replace("\n", "\r\n"),
    "nulls": lambda code: notebook([code, ""]).replace("[]", "null").replace('{"z": 1.1}', '{"kernelspec": null}'),
}


@pytest.mark.parametrize("form", SAVED)
def test_the_json_keeps_its_spelling(cli, form):
    assert applied(cli, SAVED[form](IMPORTS + OLD)) == (SAVED[form]("import torch\n" + NEW), [])


@pytest.mark.parametrize(
    ("cell", "line", "cause"),
    [
        ("Variable(x)\nnow some prose", 2, "invalid syntax"),
        ("\ufeffVariable(x)", 1, "U+FEFF"),
        ("Variable(x)\nf'{a +}'", 2, "f-string"),
        ("%%writefile model.py\nVariable(x)", 1, "another program"),
        ("# torch-migrate: next cell\nVariable(x)", 1, "own marks"),
    ],
)
def test_a_cell_that_is_not_read_is_named_and_keeps_its_imports(cli, cell, line, cause):
    content, [todo] = applied(cli, notebook([IMPORTS + OLD, cell]))
    assert (content, todo[:2], cause in todo[2]) == (notebook([IMPORTS + NEW, cell]), (3, line), True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty file"),
        (notebook([OLD]).encode()[:60], "cut short"),
        (b'{\n<<<<<<< HEAD\n"a": 1\n=======\n>>>>>>> new\n}', "merge conflict"),
        (b'{"cells": [],}', "not valid JSON"),
        (b"<!DOCTYPE html>", "web page"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (OLD.encode(), "suffix .py"),
        (notebook([OLD]).encode("utf-16"), "UTF-16"),
        (b"[]", "not a notebook"),
        (b'{"cells": null}', "not a notebook"),
        (b'{"cells": [{"cell_type": "code", "source": [1]}]}', "not a notebook"),
        pytest.param(b"[" * 200_000, "nested too deeply", id="deep"),
        pytest.param(notebook(["#" * 5_000_001]).encode(), "limit of 5 MB", id="large"),
    ],
)
def test_a_broken_notebook_is_named_with_the_cause(cli, content, cause):
    after, [todo] = applied(cli, content)
    assert (after == content, cause in todo[2]) == (True, True), todo


def test_magics_survive_the_era_layer():
    magics = ["%%time", "a, b = !ls", "%time y = x", "!ls"]
    document = decode_document("a.ipynb", notebook(["\n".join([*magics, "print 1"])]).encode())
    *kept, last = json.loads(document.encode(instrument_text(document.text, Era((0, 3), (2, 7)))))["cells"][0]["source"]
    assert ([line.rstrip() for line in kept], "_era_" in last) == (magics, True)


PIECES = [
    "\n",
    "\n",
    "\r\n",
    "\r",
    " ",
    "  ",
    "\f",
    "\\",
    "%",
    "%%",
    "!",
    "?",
    "time ",
    "timeit ",
    "x",
    "x = ",
    "if x:",
]
PIECES += ["(", ")", "'''", "#", ";", "pass", "cd ", "# torch-migrate: not Python: ", 'assert "%time "; ', "_magic_"]


@settings(max_examples=1000, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_cell_becomes_python_and_comes_back(source):
    masked = mask(source)
    parse_module(f"{masked.code}\nx = 1\n")
    assert masked.restore(masked.code) == source
