"""The recorder, on two releases of a package made up for the purpose."""

import json
import subprocess
import sys
from textwrap import dedent

import pytest

from tools.interfaces import live, source
from tools.interfaces.differences import Differences
from tools.interfaces.release import View, merged

OLD = {
    "shop/__init__.py": "from .basket import *\nfrom .till import total, rounded, legacy",
    "shop/basket.py": """
        class Basket:
            def __init__(self, size, colour='red'): ...
            def on_empty(self): ...
            def fill(self, item, twice=False): ...
    """,
    "shop/till.py": """
        def total(items, tax_rate=0.2, loud=False):
            'items: what the customer has chosen'
        def rounded(price, digits=2): ...
        def legacy(): ...
        def lost(): ...
    """,
}
NEW = {
    "shop/__init__.py": """
        from .basket import Basket
        from .money import total, rounded
        def __getattr__(name):
            if name == 'leg' + 'acy':
                return total
            raise AttributeError(name)
    """,
    "shop/basket.py": """
        class Basket:
            def __init__(self, size, *, colour='red'): ...
            def fill(self, item) -> 'Basket': ...
    """,
    "shop/money.py": """
        import functools
        def still_takes(old):
            def decorate(function):
                @functools.wraps(function)
                def wrapper(*args, **kwargs):
                    kwargs.pop(old, None)
                    return function(*args, **kwargs)
                return wrapper
            return decorate
        def total(goods, rate=0.2, quiet=False):
            'goods: what the customer has chosen'
        @still_takes('digits')
        def rounded(price): ...
    """,
}


@pytest.fixture(scope="module")
def row(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    (folder / "shop").mkdir()
    for path, text in NEW.items():
        (folder / path).write_text(dedent(text))
    old, new = (source.snapshot((path, dedent(text).encode()) for path, text in it.items()) for it in (OLD, NEW))
    asked = {path: list(thing["members"]) for path, thing in old.items() if thing["kind"] == "module"}
    (folder / "request").write_text(json.dumps({"modules": ["shop"], "skipped": "$^", "lazy": [], "asked": asked}))
    subprocess.run(
        [sys.executable, live.__file__, "request", "answer"], cwd=folder, env={"PYTHONPATH": "."}, check=True
    )
    today = merged(json.loads((folder / "answer").read_text()), new)
    found = Differences([View(old, ("shop",))], View(today, ("shop",)), View(new, ("shop",))).record()
    return lambda owner, name: found["rows"][found["owners"][owner][name]]


def test_a_name_has_moved_only_if_the_same_thing_is_elsewhere(row):
    assert row("shop.till", "total")["moved"] == "shop.total"
    assert row("shop.till", "lost") == {"span": [0, 0]}


def test_a_name_that_a_module_still_serves_is_not_gone(row):
    assert row("shop", "legacy")["span"] == [0, 1]


def test_a_new_name_is_proven_by_its_description_and_only_likely_by_its_place(row):
    assert row("shop", "total")["renamed"] == {"items": "goods"}
    assert row("shop", "total")["likely"] == {"tax_rate": "rate"}


def test_a_keyword_that_a_decorator_takes_is_not_refused(row):
    assert row("shop", "rounded")["takes"] == ["digits"]


def test_classes_have_their_constructors_hooks_and_results(row):
    assert row("shop", "Basket")["signatures"] == [[0, ". size\t. colour 'red'"], [1, ". size\tk colour 'red'"]]
    assert row("shop.basket:Basket", "on_empty") == {"span": [0, 0], "method": True}
    assert row("shop.basket:Basket", "fill")["gives"] == [["shop.basket:Basket", None]]
