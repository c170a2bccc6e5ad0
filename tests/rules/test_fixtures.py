"""Every rule against its fixtures and its documented example."""

import re
from importlib import import_module
from inspect import cleandoc

import pytest

from fixers.engine.catalogue import catalogue
from fixers.releases.era import NEWEST_TORCH, show_version
from tests.support.fixtures import FOLDER, after_of, marked, migrated, read
from tests.support.rewriting import rewrite_whole
from tests.support.running import run_script

SLOW_TO_IMPORT = ("pytorch_lightning", "torchmetrics", "timm")
USUAL_IMPORTS = {
    "np": "import numpy as np",
    "torch": "import torch",
    "nn": "import torch.nn as nn",
    "F": "import torch.nn.functional as F",
    "optim": "import torch.optim as optim",
    "Variable": "from torch.autograd import Variable",
    "DataLoader": "from torch.utils.data import DataLoader",
    "transforms": "from torchvision import transforms",
}


def fixtures(pattern):
    return pytest.mark.parametrize(
        "path", sorted(FOLDER.glob(pattern)), ids=lambda path: f"{path.parent.name}/{path.name}"
    )


every_rule = pytest.mark.parametrize("rule", catalogue().values(), ids=catalogue())


@every_rule
def test_rule_has_fixtures_and_a_description(rule):
    if len(rule.example_files) == 1:  # a fixture is one file; other rules are tested with their family
        assert list((FOLDER / rule.name).glob("*before.py"))
        assert list((FOLDER / rule.name).glob("*stays.py"))
    assert rule.summary.endswith(".") and rule.why and rule.changed_in


@every_rule
def test_documented_example_is_what_the_rule_does(rule):
    imports = [line for name, line in USUAL_IMPORTS.items() if re.search(rf"\b{name}\b", rule.before + rule.after)]
    imports *= rule.example_files[0].endswith(".py")
    torch, python = map(show_version, rule.example_era)
    path, before = rule.example_files[0], rule.before if "\t" in rule.before else cleandoc(rule.before)
    files = dict.fromkeys(rule.example_files, "") | {path: "\n".join([*imports, before, ""])}
    texts, said = rewrite_whole(files, torch, python, select=["default", rule.name], saved=rule.example_saved)
    shown = "\n".join(line for line in texts[path].splitlines() if line not in USUAL_IMPORTS.values())
    assert shown.strip() == cleandoc(rule.after)
    assert rule.name in {name for name, *_ in said}


@fixtures("*/*before.py")
def test_rewrite(path):
    done = migrated(path)
    assert done.text == read(after_of(path))
    assert path.parent.name in {finding.rule for finding in done.plan.findings}
    assert done.lines("todo") == marked(path, "todo")
    assert done.lines("note", path.parent.name) == marked(path, "note")


@fixtures("*/*before.py")
def test_port_is_left_alone(path):
    assert migrated(after_of(path), show_version(NEWEST_TORCH)).text == read(after_of(path))


@fixtures("*/*after.py")
def test_port_runs(path, tmp_path):
    if marked(path, "todo"):
        pytest.skip("a person must act first")
    assert "assert" in read(path), "a fixture asserts what the old release gave"
    (tmp_path / "main.py").write_bytes(path.read_bytes())
    for library in filter(read(path).__contains__, SLOW_TO_IMPORT):
        import_module(library)  # once for all the forks
    ran = run_script(tmp_path)
    assert (ran.status, re.findall(r".*Warning: .*", ran.stderr)) == (0, []), ran.stderr


@fixtures("*/*stays.py")
def test_look_alikes_stay(path):
    assert [finding for finding in migrated(path).plan.findings if finding.rule == path.parent.name] == []
