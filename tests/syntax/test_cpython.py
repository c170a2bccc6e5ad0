"""Our parser against CPython's. `fuzz_parser.py` looks for more texts on which they differ."""

import ast
import sysconfig
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fixers.syntax import SourceError, parse_module
from fixers.syntax import nodes as n
from fixers.syntax.precedence import precedence, required
from tests.support.cpython import accepted, disagreement
from tests.support.snippets import SNIPPETS

FOUND = [
    "await ...",
    "async def f():\n\\\n ()",
    "if a:\n\\\n  \\\n    b\n  c\n",
    "exec(a); b in c",
    "type not in x",
    "print not in x",
]


@pytest.mark.parametrize("text", FOUND)
def test_what_the_fuzzer_found(text):
    assert accepted(text) and disagreement(text) is None
    assert not any(parse_module(text).find(n.Print | n.Keyword))


@pytest.mark.parametrize("text", ["print [T] = [T]", "print[a:]"])
def test_python_3_that_starts_like_a_print_statement_is_read_as_python_3(text):
    assert disagreement(text) is None and not any(parse_module(text).find(n.Print))


def test_python_3_that_starts_like_an_exec_statement_is_refused_not_misread():
    with pytest.raises(SourceError, match="invalid syntax"):
        parse_module("exec(a) in d,")


@pytest.mark.parametrize("name", [name for name, text in SNIPPETS.items() if isinstance(text, str) and len(text) < 300])
def test_awkward_syntax(name):
    assert disagreement(SNIPPETS[name]) is None


@pytest.mark.parametrize("name", ["dataclasses.py", "asyncio/tasks.py"])
def test_the_standard_library(name):
    text = Path(sysconfig.get_path("stdlib"), name).read_text("utf-8")
    assert accepted(text) and disagreement(text) is None


OPERATORS = ["+", "-", "*", "/", "//", "%", "@", "**", "<<", "&", "^", "|", "<", "is not", "in", "and", "or"]
EXPRESSIONS = [f"a {operator} b" for operator in OPERATORS]
EXPRESSIONS += ["a", "1", "-a", "not a", "await a", "a if b else c", "lambda: a", "a, b", "yield a", "z := a", "a.b"]
PLACES = [place for operator in OPERATORS for place in (f"y = X {operator} q", f"y = q {operator} X")]
PLACES += ["-X", "not X", "await X", "X.q", "X()", "X[q]", "q[X]", "q[X:r]", "q[r, X]", "f(X)", "f(q, X)", "f(k=X)"]
PLACES += ["f(*X)", "f(**X)", "[*X]", "{**X}", "{X: q}", "{q: X}", "[X]", "(X, q)", "y = X, q", "lambda: X", "(y := X)"]
PLACES += ["X if q else r", "q if X else r", "q if r else X", "[X for q in r]", "[q for q in X]", "[q for q in r if X]"]
PLACES += ["X", "y = X", "y += X", "y: q = X", "y: X", "return X", "yield X", "yield from X", "assert X", "raise X"]
PLACES += ["if X: pass", "while X: pass", "for q in X: pass", "with X: pass", "with X as q: pass", "def g(q=X): pass"]
PLACES += ["f'{X}'", "f'{X:>3}'", "f'{q:{X}}'", "lambda q=X: q", "class C(X): pass", "assert q, X", "del X.q"]


def in_function(statement):
    return f"async def g():\n    {statement}\n"


@pytest.mark.parametrize("place", PLACES)
def test_parentheses_are_left_out_only_where_cpython_needs_none(place):
    hole = next(node for node in parse_module(in_function(place)).find(n.Name) if node.label == "X")
    for expression in EXPRESSIONS:
        bracketed = in_function(place.replace("X", f"({expression})"))
        if meant := accepted(bracketed):
            filler = parse_module(expression if "," in expression else f"({expression})").statements[0].value
            bare = in_function(place.replace("X", expression))
            if precedence(filler) >= required(hole):
                assert ast.dump(ast.parse(bare)) == ast.dump(meant), expression


trees = st.recursive(
    st.sampled_from(["a", "1", "f(b)", "'s'"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from([*(f"{{}} {operator} {{}}" for operator in OPERATORS), "-{}", "not {}", "({})", "await {}"])
        | st.sampled_from(["{} if {} else a", "lambda: {}", "{}[{}]", "{} .real", "f({}, k={})", "({}, {})"]),
        inner,
        inner,
    ),
    max_leaves=10,
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(trees)
def test_operators_group_as_in_cpython(expression):
    assert disagreement(f"y = {expression}\n") is None
