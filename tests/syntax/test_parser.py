import ast
import sysconfig
from pathlib import Path

import pytest
from fissix import pygram, pytree
from fissix.pgen2 import driver
from hypothesis import given, settings
from hypothesis import strategies as st

from fixers.linking.summary import Project, summarise
from fixers.syntax import SourceError, parse, parse_module, unparse
from fixers.syntax import nodes as n
from migrate.project.sources.document import decode_document
from tests.support.rewriting import rewrite
from tests.support.snippets import SNIPPETS

TEXTS = [text for text in SNIPPETS.values() if isinstance(text, str) and len(text) < 300]
LIBRARY = [Path(sysconfig.get_path("stdlib")) / name for name in ("dataclasses.py", "textwrap.py", "asyncio/locks.py")]


@pytest.mark.parametrize("name", SNIPPETS)
def test_every_byte_survives(name):
    data = SNIPPETS[name] if isinstance(SNIPPETS[name], bytes) else SNIPPETS[name].encode()
    document = decode_document("main.py", data)
    assert document.encode(unparse(parse(document.text))) == data


@pytest.mark.parametrize("name", [name for name, text in SNIPPETS.items() if text in TEXTS])
def test_analysis_and_rules_cope(name):
    failures = [f for f in rewrite({"main.py": SNIPPETS[name].lstrip("\n")}).plan.findings if "report it" in f.message]
    assert failures == []


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    st.sampled_from(TEXTS), st.integers(0, 300), st.integers(0, 3), st.text("()[]{}:,=*.'\"\\#\n \tfx1@", max_size=3)
)
def test_damaged_text_round_trips_or_is_refused(text, at, cut, inserted):
    at %= len(text) + 1
    damaged = text[:at] + inserted + text[at + cut :]
    try:
        module = parse_module(damaged)
    except SourceError as error:
        assert error.line >= 1 and error.cause
    else:
        assert unparse(parse(damaged)) == damaged
        assert all(0 <= node.start <= node.end <= len(damaged) for node in module.walk())


def test_trees_are_those_of_stock_fissix():
    text = "import a.b as c\n\n@d(1)\ndef f(x, *y):\n    return [i ** 2 for i in x if i]  # why\n"
    stock = driver.Driver(pygram.python_grammar, pytree.convert).parse_string(text)
    assert parse(text) == stock


def without_context(dump):
    return dump.replace("Store()", "Load()").replace("Del()", "Load()")


@pytest.mark.parametrize("path", LIBRARY, ids=lambda path: path.name)
def test_expressions_are_those_of_cpython(path):
    text = path.read_text()
    kinds = {n.Call: ast.Call, n.Attribute: ast.Attribute, n.BinOp: ast.BinOp, n.Subscript: ast.Subscript}
    ours = [
        ast.dump(ast.parse(f"({node.text})").body[0].value) for node in parse_module(text).walk() if type(node) in kinds
    ]
    theirs = [ast.dump(node) for node in ast.walk(ast.parse(text)) if type(node) in kinds.values()]
    assert sorted(map(without_context, ours)) == sorted(map(without_context, theirs))


def test_expressions_inside_f_strings_are_nodes():
    module = parse_module("""x = f"{loss.data[0]!r:>{width}} {{no}} {d["k"]} {a != b} {f'{inner}'} {n=}"\n""")
    outer = next(module.find(n.String))
    assert [field.text for field in outer.children] == ["loss.data[0]", "width", 'd["k"]', "a != b", "f'{inner}'", "n"]


def test_a_summary_gives_the_same_view_back():
    module = parse_module(LIBRARY[1].read_text())
    outline = [(type(node), node.label, node.start, node.outer_end, node.site) for node in module.walk()]
    again = Project([summarise(module)]).module(0)
    assert [(type(node), node.label, node.start, node.outer_end, node.site) for node in again.walk()] == outline


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("x = 1\nprint(\u2018a\u2019)\n", 2, "curly quotes"),
        ("def f():\nreturn 1\n", 2, "indentation"),
        ("a = 1\n<<<<<<< HEAD\nb = 2\n=======\n", 2, "merge conflict"),
        ("x = (1,\n\ny = 2\n", 1, "never closed"),
        ("x = 'a\n", 1, "string is never closed"),
        (">>> x = 1\n", 1, "prompt"),
        ("if x:\n    a\n  b\n", 3, "indentation"),
        ("x = f'{a +}'\n", 1, "f-string"),
    ],
)
def test_errors_name_the_line_and_the_cause(text, line, cause):
    with pytest.raises(SourceError, match=cause) as caught:
        parse_module(text)
    assert caught.value.line == line


def test_nesting_beyond_the_limit_is_refused():
    with pytest.raises(SourceError, match="nested too deeply"):
        parse_module(SNIPPETS["chain 5000"])
