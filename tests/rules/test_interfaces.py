"""The rules that go by recorded interfaces, and the recordings themselves."""

import importlib
import inspect
import lzma
import random
import re
from importlib import metadata

import pytest

from fixers.releases import interfaces
from fixers.releases.calendar import calendar
from fixers.releases.interfaces import Interfaces, Timeline, packages
from tests.support.rewriting import rewrite


def said(text, torch="1.4", **more):
    return [(each.rule, each.status) for each in rewrite(text, torch, **more).plan.findings]


def test_the_recordings_are_small_and_dated():
    assert sum(path.stat().st_size for path in interfaces._FOLDER.glob("*.xz")) < 5_000_000
    assert packages().keys() - calendar().keys() == {"python"}


def test_only_imported_packages_are_loaded():
    interfaces._recording.cache_clear()
    rewrite("import pandas\npandas.read_csv('a').drop('b', 1)\n", "1.4")
    assert interfaces._recording.cache_info().currsize == 1


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("package", "module"),
    [("torch", "torch"), ("torch", "torch.nn.functional"), ("numpy", "numpy"), ("scikit-learn", "sklearn.utils")],
)
def test_today_is_what_is_installed(package, module, monkeypatch):
    if metadata.version(package).partition("+")[0] != packages()[package]["today"]:
        pytest.skip("another release was recorded")
    installed, today = importlib.import_module(module), Interfaces()
    monkeypatch.delattr("numpy.Inf", raising=False)  # importing torchmetrics puts it back
    recorded = interfaces._recording(package)["owners"][module]
    assert [name for name in recorded if today.entry(f"{module}.{name}").gone and hasattr(installed, name)] == []
    defined = (name for name, thing in vars(installed).items() if name[0] != "_" and not inspect.ismodule(thing))
    assert [name for name in defined if not today.exists(f"{module}.{name}")] == []


def test_a_signature_accepts_what_python_does():
    chance = random.Random(0)

    def function(a, /, b, c=1, *, d, e=2): ...

    signature = interfaces.read_signature("/ a\t. b\t. c 1\tk d\tk e 2")
    for _ in range(300):
        count, keywords = chance.randrange(5), chance.sample("bcdef", chance.randrange(4))
        try:
            runs = function(*range(count), **dict.fromkeys(keywords)) is None
        except TypeError:
            runs = False
        assert signature.accepts(count, keywords, starred=False) == runs


def test_a_specific_rule_has_the_last_word():
    text = "import numpy as np\nx = np.float(1)"
    assert said(text) == [("numpy-names", "fixed")]
    assert said(text, ignore=["numpy-names"]) == []
    assert said(f"{text}  # torch-migrate: ignore[numpy-names]") == []


def test_an_edit_of_one_argument_leaves_the_others_to_be_checked():
    done = rewrite("import numpy as np\nx = np.reshape(a=y, newshape=2)\n", "1.4")
    assert "np.reshape(y, shape=2)" in done.text


def test_each_place_of_one_cause_says_the_same_so_that_reports_can_join_them():
    text = "import numpy as np\nnp.who()\ndef f():\n    np.who()\ndef g():\n    np.who()\n"
    findings = rewrite(text, "1.4").plan.findings
    [message] = {finding.message for finding in findings}
    assert [finding.line for finding in findings] == [2, 4, 6] and "in NumPy 2.0" in message


def test_a_module_of_the_project_is_not_the_library():
    files = {"main.py": "import librosa.filters\nlibrosa.filters.dct()\n"}
    assert said(files) == [("removed-name", "todo")]
    assert said(files | {"librosa/__init__.py": ""}) == []


def test_an_argument_that_silently_changed_place_goes_by_the_release():
    text = "from timm.models.vision_transformer import Attention\nlayer = Attention(8, 2, True, None, 0.1)\n"
    assert "Attention(8, 2, qkv_bias=True, attn_drop=0.1)" in rewrite(text, "1.7").text
    assert said(text, "2.14") == []


def test_the_torch_to_run_on_decides_what_is_gone():
    text = "from torch.utils.data.dataset import T_dict\nprint(T_dict)\n"
    assert said(text, "2.1") == [("removed-name", "todo")]
    assert said(text, "2.1", to=(2, 4)) == []


def test_a_parameter_that_only_looks_renamed_is_no_edit():
    entry = Timeline("scipy", {"renamed": {"ub": "bounds", "tol": "rtol", "noReLU": "no_relu"}}, 0)
    assert [entry.is_guessed(name) for name in ("ub", "tol", "noReLU")] == [True, False, False]


def test_a_new_name_that_is_only_likely_is_no_edit():
    text = "from sklearn.decomposition import NMF\nNMF(4, alpha={})\n"
    assert ("changed-arguments", "todo") in said(text.format("0.1"))
    assert "NMF(4)" in rewrite(text.format("0.0"), "1.4").text


@pytest.mark.parametrize(
    ("call", "port"),
    [
        ("plt.annotate(s='top', xy=(0, 1))", "plt.annotate(text='top', xy=(0, 1))"),
        ("plt.bar(left=xs, height=ys)", "plt.bar(x=xs, height=ys)"),
        ("plt.scatter(xs, ys, verts=None)", "plt.scatter(xs, ys)"),
        ("pd.read_csv(path, ',', None)", "pd.read_csv(path, sep=',')"),
        (
            "np.histogram2d(xs, ys, 10, None, None, None, True)",
            "np.histogram2d(xs, ys, 10, None, weights=None, density=True)",
        ),
    ],
)
def test_an_old_call_is_passed_as_today(call, port):
    imports = "import matplotlib.pyplot as plt\nimport numpy as np\nimport pandas as pd\n"
    era = "0.3" if "left" in call else "1.0"
    assert rewrite(imports + call + "\n", era).text == imports + port + "\n"


def test_the_recordings_hold_no_path_of_the_machine_that_made_them():
    texts = {path.name: lzma.decompress(path.read_bytes()) for path in interfaces._FOLDER.glob("*.xz")}
    assert [name for name, text in texts.items() if re.search(rb"'/(root|home|tmp|opt)/", text)] == []
