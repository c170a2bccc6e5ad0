"""Build an environment from a local index of empty wheels. Only the download of Python is replaced."""

import subprocess
import sys
import venv
import zipfile

import pytest

from fixers.releases.era import Era
from migrate.environments import legacy_env
from migrate.environments.legacy_releases import plan_for
from migrate.errors import UsageError
from migrate.project.tree import Tree
from tests.support.verifying import write_project


def write_wheel(folder, name, version):
    folder.mkdir(exist_ok=True)
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(folder / f"{name}-{version}-py2.py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", f"__version__ = {version!r}\n")
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")


def test_torch_03_comes_from_the_archive_once(tmp_path, monkeypatch):
    for name in ("numpy", "pyyaml", "six", "future", "pytest"):
        write_wheel(tmp_path / "index", name, "1.0")
    write_wheel(tmp_path / "index", "torch", "2.0")
    variables = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": tmp_path / "index", "XDG_CACHE_HOME": tmp_path / "cache"}
    for name, value in (variables | {legacy_env.ARCHIVE_VARIABLE: tmp_path / "archive"}).items():
        monkeypatch.setenv(name, str(value))
    write_wheel(tmp_path / "archive", "torch", "0.3.1")
    monkeypatch.setattr(legacy_env, "install_python", lambda version, prefix: venv.create(prefix, with_pip=True))
    tree, said = Tree(write_project(tmp_path / "p", {"requirements.txt": "torch>=0.3\nabsent\n"})), []

    python = legacy_env.build_legacy_env(Era((0, 3), (3, 6)), tree, said.append)

    assert subprocess.check_output([python, "-c", "import pytest, torch; print(torch.__version__)"]) == b"0.3.1\n"
    assert said[-1].startswith("Going on without absent")
    assert legacy_env.build_legacy_env(Era((0, 3), (3, 6)), tree, pytest.fail) == python


def test_a_failed_build_is_explained_and_not_cached(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setitem(sys.modules, "rattler", None)
    for _ in range(2):
        with pytest.raises(UsageError, match="needs py-rattler"):
            legacy_env.build_legacy_env(Era((1, 4), (3, 7)), Tree(tmp_path), print)


def test_the_plan_fits_the_era_and_the_project(tmp_path):
    files = {
        "requirements.txt": "-e .\nPyTorch\nSciPy==1.1 # old\n",
        "a/b.py": "import scipy\nimport sklearn\nfrom torchvision import x",
    }
    plan = plan_for(Era((1, 1), (3, 11)), Tree(write_project(tmp_path, files)))
    assert (plan.python, plan.torch, plan.torchvision, plan.from_archive) == ("3.7", "1.1.0", "0.3.0", False)
    assert plan.requirements == ("SciPy==1.1", "pytest", "scikit-learn")
    with pytest.raises(UsageError, match="no build for Python 2"):
        plan_for(Era((1, 8), (2, 7)), Tree(tmp_path))
