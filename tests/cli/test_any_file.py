"""Files as people really save them get the same edits, and keep every other byte."""

import json
import os
import subprocess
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
    "gbk with a backslash byte": lambda text: text.replace("# NOTE", "name = '\u4e57'").encode("gbk"),
    "gbk in a name": lambda text: text.replace("# NOTE", "\u53d8\u91cf = 1").encode("gbk"),
    "utf-8 called gbk": lambda text: ("# coding: gbk\n" + text.replace("NOTE", "\u4e2d\u6587\u5b57")).encode(),
    "cp932 with a rare code": lambda text: b"# coding: cp932\n" + text.encode().replace(b"NOTE", b"\x87\x90"),
    "as Emacs names it": lambda text: ("# coding: latin-1-unix\n" + text.replace("NOTE", "\xe9")).encode("latin-1"),
    "windows code page": lambda text: ("# coding: mbcs\n" + text.replace("NOTE", "\u20ac")).encode("cp1252"),
    "future_fstrings": lambda text: ("# -*- coding: future_fstrings -*-\n" + text).encode(),
    "unicode line breaks": lambda text: text.replace("NOTE", "a\u2028b\x85c\x1cd").encode(),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "form feed": lambda text: text.replace("# NOTE", "\f").encode(),
    "form feed before a statement": lambda text: text.replace(":\n", ":\n\f", 1).encode(),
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


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def found(cli, *paths):
    """What would change, and why the rest is passed over."""
    report = json.loads(cli("preview", *paths, "--format", "json").out)
    return report["changed"], {each["path"]: each["reason"] for each in report["not_examined"]}


def git(*words):
    identity = ["-c", "user.name=T", "-c", "user.email=t@example.org"]
    return subprocess.run(["git", *identity, *words], check=True, capture_output=True, text=True).stdout


def test_ignored_means_what_it_means_to_git(cli):
    names = ["main", "lib/kept", "lib/new", "src/a", "src/out/b", "src/gen_c", "src/gen_ok", "src/mine", "src/\xe9"]
    write({f"{name}.py": OLD for name in names})
    git("init")
    write({".gitignore": "\ufefflib/\r\nout\r\n!\r\nbad\\\r\ngen_*\r\n\xe9.py", "src/.gitignore": "!gen_ok.py\n"})
    write({".git/info/exclude": "/src/mine.py\n"})
    git("add", "--force", "lib/kept.py")
    git("commit", "--message", "Start")
    seen = sorted(git("ls-files", "--cached", "--others", "--exclude-standard", "*.py").split())
    assert found(cli)[0] == seen == ["lib/kept.py", "main.py", "src/a.py", "src/gen_ok.py"]
    assert found(cli, "src")[0] == ["a.py", "gen_ok.py"]
    assert found(cli, "src/out")[0] == ["b.py"]


def test_an_old_virtualenv_and_litter_are_left(cli):
    write({"main.py": OLD, "py27/bin/activate_this.py": OLD, "py27/lib/python2.7/site.py": OLD})
    write({"._main.py": b"\0\5\26\7", "__MACOSX/main.py": b"\0\5\26\7"})
    Path(".#main.py").symlink_to("me@host.1234")
    assert found(cli) == (["main.py"], {"py27/": "a virtual environment"})


def test_suffixes_in_capitals(cli):
    write({"A.PY": OLD, "B.IPYNB": json.dumps({"cells": [{"cell_type": "code", "source": OLD}]})})
    assert found(cli) == (["A.PY", "B.IPYNB"], {})


def test_a_named_file_is_read_whatever_the_case_of_its_suffix(cli):
    write({"TRAIN.PY": OLD})
    assert found(cli, "TRAIN.PY") == (["TRAIN.PY"], {})


def test_links_that_are_not_followed_are_named(cli):
    write({"outside/a.py": OLD, "own/src/main.py": OLD, "own/.hidden/b.py": OLD})
    links = {"a.py": "../outside/a.py", "lib": "../outside", "b.py": ".hidden/b.py", "gone.py": "x", "o.py": "o.py"}
    for name, target in (links | {"alias": "src", "up": "."}).items():
        Path("own", name).symlink_to(target)
    assert found(cli, "own") == (
        ["src/main.py"],
        {
            "a.py": "a link to a file outside the project",
            "lib/": "a link to a folder outside the project",
            "b.py": "a link to .hidden/b.py; name that to migrate it",
            "gone.py": "a broken link",
            "o.py": "a broken link",
        },
    )


@pytest.mark.parametrize("form", ["text", "json", "sarif", "github", "markdown"])
def test_bytes_that_are_not_utf_8_reach_every_report(cli, form):
    path = Path(os.fsdecode(b"caf\xe9 1.py"))
    path.write_bytes(old := OLD.replace("True))", "True))  # caf\xe9").encode("latin-1") + b"x.volatile  # \xe9\n")
    assert cli("check", "--format", form, "--html", "page.html").status == 1
    assert cli("apply", "--format", form).status in (0, 1)
    assert b"y = net(x)  # caf\xe9\n" in path.read_bytes()
    assert (cli("undo").status, path.read_bytes()) == (0, old)


def test_a_coding_line_that_python_ignored_stays_ignored(cli):
    write({"b.py": "from torch.autograd import Variable\n# coding: gbk\nx = Variable(y)\nname = '\xe9'\n"})
    cli("apply")
    names = {"y": 1}
    exec(Path("b.py").read_bytes(), names)
    assert (names["x"], names["name"]) == (1, "\xe9")


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("x = 1\nprint(\u201cit\u2019s\u201d)\n", 2, "curly quotes"),
        ("x = 'a\u2019\n", 1, "curly quotes"),
        ("x = 'it\u2019s' +\n", 1, "invalid syntax"),
        ("if x:\n\xa0\xa0y\n", 2, "non-breaking space"),
        ("x = a \u2013 1\n", 1, "U+2013 (en dash)"),
        ("x\u200b = 1\n", 1, "zero width space"),
        ("f\uff08x)\n", 1, "fullwidth left parenthesis"),
        ("class A:\ndef f(self):\npass\n", 2, "pasting loses the indentation"),
        ("    x = 1\n", 1, "unexpected indentation"),
        ("```python\nx = 1\n```\n", 1, "Markdown fence"),
        ("if a &gt; b: pass\n", 1, "HTML entity"),
        ("1 import torch\n2 x = 1\n", 1, "line numbers"),
        ("x = 1\n%matplotlib inline\n", 2, "IPython magic"),
        ("x = 1\r\n<<<<<<< HEAD\r\nf(a,\r\n=======\r\nf(b,\r\n>>>>>>> new\r\n  c)\r\n", 2, "merge conflict"),
        ("\n<!DOCTYPE html>\n<html>", 1, "web page"),
        ("version https://git-lfs.github.com/spec/v1\n", 1, "git lfs pull"),
        ("../common/model.py", 1, "symbolic link"),
        ('{\n "cells": [{"cell_type": "code", "source": []}]}', 1, "is a notebook"),
        (OLD + "'''\n\0\n'''\n", 8, "NUL byte"),
        (OLD.encode("utf-16"), 1, "UTF-16"),
        (OLD.encode("utf-16-le"), 1, "UTF-16"),
        ("# coding: uft-8\n", 1, "unknown encoding, 'uft-8'"),
        (b"# coding: utf-8\ncaf\xe9 = 1\n", 2, "byte 0xe9"),
        pytest.param("#" * 5_000_001, 1, "limit of 5 MB", id="large"),
        pytest.param("\nx = " + "[" * 2_000_000, 2, "more than 1000 brackets", id="brackets"),
        pytest.param("".join(" " * i + "if x:\n" for i in range(1100)), 1002, "more than 1000 blocks", id="blocks"),
        pytest.param("f'{" * 1500 + "1" + "}'" * 1500, 1, "more than 150 levels", id="f-strings"),
        pytest.param("x = " + "a + " * 2100 + "a", 1, "more than 2000 levels", id="terms"),
    ],
)
def test_a_refusal_names_the_line_and_the_cause(cli, content, line, cause):
    write({"bad.py": content, "good.py": OLD})
    before = Path("bad.py").read_bytes()
    done = cli("apply", "--format", "json")
    (todo,) = (each for each in json.loads(done.out)["findings"] if each["status"] == "todo")
    assert (todo["path"], todo["line"], cause in todo["message"]) == ("bad.py", line, True), todo
    assert (done.status, Path("bad.py").read_bytes(), Path("good.py").read_text()) == (1, before, NEW)


@pytest.mark.parametrize(
    "shape",
    ["(" * 190 + "X" + ")" * 190, "X" + ".abs()" * 900, "X" + " + 1" * 1900, "a if b else " * 900 + "X"],
    ids=["brackets", "chain", "sum", "choices"],
)
def test_deep_code_within_the_limits_is_migrated(cli, shape):
    write({"a.py": "import torch\ny = " + shape.replace("X", "torch.autograd.Variable(torch.ones(2))")})
    assert cli("apply").status == 0
    assert Path("a.py").read_text() == "import torch\ny = " + shape.replace("X", "torch.ones(2)")


def test_syntax_newer_than_this_python_is_migrated(cli):
    new = 'import torch\ntype Pair[T] = tuple[T, T]\ndef f[T](x: T):\n    return f"{d["k"]} {X}"\n'
    write({"a.py": new.replace("X", "torch.autograd.Variable(torch.ones(2))")})
    report = json.loads(cli("apply", "--format", "json").out)
    assert Path("a.py").read_text() == new.replace("X", "torch.ones(2)")
    todos = [each["rule"] for each in report["findings"] if each["status"] == "todo"]
    assert todos == []


def test_a_bare_cr_among_other_line_ends_hides_nothing_from_the_device_rules(cli):
    lines = [
        "import os, torch  # setup",
        "os.environ['CUDA_VISIBLE_DEVICES'] = '1'",
        "import apex",
        "x = torch.ones(1).cuda()",
    ]
    results = []
    for end in ("\n", "\r"):
        Path("main.py").write_bytes(end.join(lines).encode() + b"\n")
        cli("apply", "--from", "1.0")
        results.append(Path("main.py").read_bytes().replace(b"\r", b"\n"))
        cli("undo")
    assert results[0] == results[1]
