"""Text that Python 2 and Python 3 both read, each with another meaning."""

import pytest

from fixers.dating.signs import code_clues
from fixers.syntax import parse_module
from fixers.syntax.newer import without_newer_syntax
from tests.rules.test_python2 import guessed
from tests.support.rewriting import rewrite

TRY = "{}\ntry:\n    work()\nexcept ValueError, {}:\n    {}\n"
TWO_CLASSES = [
    TRY.format("", "TypeError", "pass"),
    TRY.format("import socket", "socket.timeout", "pass"),
    TRY.format("from errors import Late", "Late", "raise Late()"),
    TRY.format("from errors import *", "Late", "pass"),
    TRY.format("class Late(Exception): pass", "Late", "pass"),
    TRY.format("LATE = TimeoutError", "LATE", "pass"),
]
ONE_NAME = [
    TRY.format("", "error", "pass"),
    TRY.format("from errors import *", "error", "log(error)"),
    TRY.format("e = 0", "e", "log(e)"),
    TRY.format("for e in epochs: pass", "e", "pass"),
]


def shows_python2(text):
    return any(clue.about == "python" and clue.newest for clue in code_clues(parse_module(text, "main.py")))


@pytest.mark.parametrize("text", TWO_CLASSES)
def test_two_classes_after_except_stay_unless_the_code_is_python_2(text):
    done = rewrite(text, "2.9", "3.14")
    assert (done.text, done.plan.findings, done.plan.fault("main.py")) == (text, [], None)
    assert guessed(text) == (text, [4])
    assert not shows_python2(text)


@pytest.mark.parametrize("text", ONE_NAME)
def test_a_name_that_takes_the_exception_shows_python_2(text):
    assert guessed(text) == (text.replace("ValueError,", "ValueError as"), [])
    assert shows_python2(text)


def test_python_2_caught_only_the_first_class():
    done = rewrite(TWO_CLASSES[0], "1.0", "2.7")
    assert "except ValueError as TypeError:" in done.text and done.lines("note") == [4]


@pytest.mark.parametrize(
    "text",
    [
        "print[a:]\n",
        "print[0] = 1\n",
        "print = [1]\nprint[0]\n",
        "def show(print):\n    print -1\n    print >> 2\n",
        "from tables import rows as print\nfirst = lambda: print[0]\n",
    ],
)
def test_a_variable_called_print_is_no_statement(text):
    assert guessed(text) == (text, [])
    assert not shows_python2(text)


@pytest.mark.parametrize(
    "text, port",
    [
        ("print [a[1:]], b[:1]\n", "print([a[1:]], b[:1])\n"),
        ("print -1; a = 1\n", "print(-1); a = 1\n"),
        ("print [lambda a=1: a]\n", "print([lambda a=1: a])\n"),
        ("print ('%d') % 1\n", "print(('%d') % 1)\n"),
        ("print ('{}').format(1)\n", "print(('{}').format(1))\n"),
    ],
)
def test_a_print_that_fails_in_python_3_is_a_statement(text, port):
    assert guessed(text) == (port, [])


NEWER = [
    "type Pair[T = int] = tuple[\n    T, T]\n",
    "class Box[\n  T: int](Base):\n    def get[*Ts, **P](self): pass\n",
    'a = f"{d["k"]}" "b"\nb = t"{a}", t"c"\nc = f"{\n  a}"\n',
    "try:\n    pass\nexcept A, B, C:\n    pass\n",
    "try:\n    pass\nexcept* OSError, KeyError:\n    pass\n",
]


@pytest.mark.parametrize("text", NEWER)
def test_newer_syntax_is_no_fault_and_hides_none(text):
    compile(without_newer_syntax(text), "main.py", "exec")
    assert rewrite(text, "2.9", "3.14").plan.fault("main.py") is None
    assert rewrite(text + "return\n", "2.9", "3.14").plan.fault("main.py").line == text.count("\n") + 1


@pytest.mark.parametrize(
    ("test", "chooses"),
    [
        ("sys.version_info[0] == 2", True),
        ("sys.version < '3'", True),
        ("six.PY2", True),
        ("OLD", True),
        ("options.py2_style", False),
        ("sys.version_info >= (2, 6)", False),
    ],
)
def test_only_a_real_choice_of_python_keeps_a_rule_away(test, chooses):
    text = f"import sys, six, options\nOLD = sys.version_info < (3,)\nif {test}:\n    steps = xrange(3)\n"
    assert ("xrange" in rewrite(text, "1.0", "2.7").text) == chooses
