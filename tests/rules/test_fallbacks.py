"""Compatibility code is left alone, unless its guard sends today's torch into the old call."""

import pytest

from tests.support.rewriting import rewrite
from tests.support.running import run_script

HEAD = """\
import inspect, operator, sys
import torch
from packaging.version import Version
import compat
from compat import NEW, is_new
"""
COMPAT = """\
import torch
from packaging import version
_RELEASE = version.parse(torch.__version__.split('+')[0])
NEW = _RELEASE >= version.parse('2.4')
def is_new(wanted):
    "Whether torch is that recent."
    return _RELEASE.release[:2] >= wanted
"""
NEW, OLD = "torch.amp.GradScaler('cpu')", "torch.cuda.amp.GradScaler()"
FIXED = "torch.amp.GradScaler('cuda')"

HOLDS_TODAY = [
    "hasattr(torch.amp, 'GradScaler')",
    "hasattr(torch, 'amp') and hasattr(torch.amp, 'GradScaler')",
    "len(sys.argv) > 9 or hasattr(torch, 'compile')",
    "not hasattr(torch, 'gesv')",
    "getattr(torch.amp, 'GradScaler', None) is not None",
    "'linalg' in dir(torch)",
    "'weights_only' in inspect.signature(torch.load).parameters",
    "'verbose' not in inspect.signature(torch.optim.lr_scheduler.StepLR.__init__).parameters",
    "torch.__version__ >= '2.3'",
    "Version(torch.__version__).major >= 2",
    "tuple(map(int, torch.__version__.split('.')[:2])) >= (2, 3)",
    "sys.version_info >= (3, 8)",
    "NEW",
    "compat.NEW",
    "is_new((2, 3))",
]
FORMS = {
    "else": "if {test}:\n    s = {new}\nelse:\n    s = {old}",
    "negated": "if not ({test}):\n    s = {old}\nelse:\n    s = {new}",
    "expression": "s = {new} if {test} else {old}",
    "flag": "flag = {test}\ndef make():\n    return {new} if flag else {old}",
    "flag in branches": "flag = False\nif {test}:\n    flag = True\ns = {new} if flag else {old}",
    "attribute": "class A:\n    def __init__(self):\n        self.flag = {test}\n"
    "    def make(self):\n        return {new} if self.flag else {old}",
    "early return": "def make():\n    if {test}:\n        return {new}\n    return {old}",
    "helper": "def _old():\n    return {old}\ns = {new} if {test} else _old()",
}


def port(text, era="1.13"):
    done = rewrite({"main.py": f"{HEAD}{text}\n", "compat.py": COMPAT}, era, "3.8", ignore=["version-branch"])
    assert not done.lines("todo")
    return done.text.removeprefix(HEAD).removesuffix("\n")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("test", HOLDS_TODAY)
def test_only_the_side_that_runs_today_is_ported(test, form):
    fallback = FORMS[form].format(test=test, new=NEW, old=OLD)
    assert port(fallback) == fallback
    reached = FORMS[form].format(test=f"not ({test})", new="None", old=OLD)
    assert port(reached) == reached.replace(OLD, FIXED)


def test_those_tests_do_hold_today(tmp_path):
    (tmp_path / "compat.py").write_text(COMPAT)
    (tmp_path / "main.py").write_text(HEAD + "".join(f"assert {test}\n" for test in HOLDS_TODAY))
    assert run_script(tmp_path).status == 0


@pytest.mark.parametrize(
    "text",
    [
        f"try:\n    s = torch.amp.GradScaler(device=sys.argv[0])\nexcept (AttributeError, TypeError):\n    s = {OLD}",
        f"try:\n    s = {NEW}\nexcept Exception:\n    s = {OLD}",
        f"try:\n    from torch.amp import GradScaler\n    s = GradScaler()\nexcept ImportError:\n    s = {OLD}",
        f"try:\n    import torch.linalg\n    ok = True\nexcept ImportError:\n    ok = False\ns = None if ok else {OLD}",
        f"ok = False\ntry:\n    torch.amp.GradScaler\n    ok = True\nexcept AttributeError:\n    pass\ns = ok or {OLD}",
        f"try:\n    import torch._six\n    old = True\nexcept ImportError:\n    old = False\ns = old and {OLD}",
        "def f(*x):\n    try:\n        return torch.meshgrid(*x, indexing='ij')\n    except TypeError:\n"
        "        return torch.meshgrid(*x)",
        "def f(a, b):\n    try:\n        return torch.linalg.solve(a, b)\n    except AttributeError:\n        pass\n"
        "    return torch.gesv(b, a)[0]",
        "def f(a, b):\n    try:\n        return torch.gesv(b, a)[0]\n    except AttributeError:\n"
        "        return torch.linalg.solve(a, b)",
        "def f(x):\n    if hasattr(x, 'untyped_storage'):\n        return x.untyped_storage().data_ptr()\n"
        "    else:\n        return x.storage().data_ptr()",
        f"from fabric.imports import RECENT\ns = {NEW} if RECENT else {OLD}",
        f"import fabric\ndef f():\n    if fabric.RECENT:\n        return {NEW}\n    return {OLD}",
        f"import fabric\nif not fabric.at_least(torch.__version__, 2):\n    s = {OLD}\nelse:\n    s = {NEW}",
        "def f(x):\n    if hasattr(x, 'untyped_storage'):\n        return x.untyped_storage().data_ptr()\n"
        "    return x.storage().data_ptr()",
        "up = getattr(torch.nn.functional, 'interpolate', torch.nn.functional.upsample)",
        "try:\n    from math import inf\nexcept ImportError:\n    from torch._six import inf",
        "from lightning_utilities.core.imports import RequirementCache, compare_version\n"
        f"a, b = RequirementCache('torch>=2.3'), compare_version('torch', operator.ge, '2.4')\ns = a and b or {OLD}",
    ],
)
def test_a_fallback_stays(text):
    assert port(text) == text


@pytest.mark.parametrize(
    "text",
    [
        f"try:\n    import apex\n    s = apex.Scaler()\nexcept ImportError:\n    s = {OLD}",
        f"try:\n    import apex\n    ok = True\nexcept ImportError:\n    ok = False\ns = None if ok else {OLD}",
        f"try:\n    s = {OLD}\nexcept AttributeError:\n    s = None",
        f"def f(box):\n    try:\n        s = torch.clone(box.s)\n    except AttributeError:\n        s = {OLD}",
        f"def f(x):\n    try:\n        s = torch.cat(x, dim=0)\n    except TypeError:\n        s = {OLD}",
        f"try:\n    s = torch.load('s.pt', weights_only=True)\nexcept OSError:\n    s = {OLD}",
        f"if hasattr(torch.cuda.amp, 'GradScaler'):\n    s = {OLD}",
        f"if hasattr(torch, 'amp') and len(sys.argv) > 1:\n    s = None\nelse:\n    s = {OLD}",
        f"def f(box):\n    if hasattr(box, 'scaler'):\n        return box.scaler\n    return {OLD}",
        f"def f(on_cpu):\n    return {NEW} if on_cpu else {OLD}",
        f"import fabric\ns = None if fabric.RECENT else {OLD}",
        f"DEBUG = False\nif DEBUG and hasattr(torch, 'amp'):\n    s = {OLD}",
        f"new = hasattr(torch, 'amp')\nif len(sys.argv) > 1:\n    new = False\ns = None if new else {OLD}",
        f"new = hasattr(torch, 'amp')\ndef off():\n    global new\n    new = False\ns = None if new else {OLD}",
        f"if torch.__version__ >= '2.0':\n    raise RuntimeError\ns = {OLD}",
        f"if torch.__version__.startswith('1.13'):\n    s = {OLD}",
        f"if sys.version_info < (3, 12):\n    s = None\nelse:\n    s = {OLD}",
    ],
)
def test_old_code_that_today_may_reach_is_ported(text):
    assert port(text) == text.replace(OLD, FIXED)


def test_a_name_that_is_still_there_only_to_raise_is_ported():
    text = "def f(a):\n    if hasattr(torch, 'symeig'):\n        return torch.symeig(a)[0]"
    assert "eigvalsh" in port(text)


def test_a_fallback_that_is_gone_too_is_ported():
    text = "try:\n    from torch._six import inf\nexcept ImportError:\n    from torch._utils import _accumulate\n"
    assert "from itertools import accumulate as _accumulate" in port(text + "print(_accumulate)")


def test_a_fallback_is_still_made_to_compile():
    done = rewrite("import torch\nif not hasattr(torch, 'no_grad'):\n    print 'old'\n", "0.3", "2.7")
    assert "print('old')" in done.text
