"""`--env`, with the real uv and a folder of empty wheels."""

import pytest
import rattler

from migrate import api
from migrate.environments import conda
from migrate.environments.wanted import as_requirement, wanted_by
from migrate.project.tree import Tree
from tests.support.verifying import write_project
from tests.support.wheels import write_wheel

MAIN = "import engine\nprint float(engine.__version__) / 7\n"


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for name, version in ("torch", "1.4.0"), ("torch", "2.4.1"), ("torch", "2.99"), ("numpy", "2.9"), ("engine", "1.6"):
        write_wheel(tmp_path / "wheels", name, version)
    write_wheel(tmp_path / "wheels", "plugin", "1.0", ["torch<2"])

    def with_requirements(text):
        requirements = f"--no-index\n--find-links ../wheels\ntorch==1.4.0\n{text}"
        return write_project(tmp_path / "p", {"main.py": MAIN, "requirements.txt": requirements})

    return with_requirements


OPTIONS = {"run": "python main.py", "env": True, "speed": False, "to": "2.4", "from_python": "2.7"}


def test_the_port_is_verified_on_its_migrated_requirements(project, tmp_path):
    root = project("engine\n-e .\n")
    found = api.verify(root, **OPTIONS).verification
    assert found.verdict == "equivalent", found.reason
    assert "torch 2.4.1" in found.notes[0] and "-e ." in found.notes[1]
    (tmp_path / "wheels").rename(tmp_path / "gone")
    assert api.verify(root, **OPTIONS).verification.notes == found.notes


def test_a_conflict_is_the_verdict_and_the_port_is_written(project):
    root = project("plugin\n")
    found = api.apply(root, **OPTIONS).verification
    assert found.verdict == "inconclusive" and "plugin depend on torch<2" in found.reason.replace(
        "==1.0 depends", " depend"
    )
    assert "print(" in (root / "main.py").read_text()


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"requirements.txt": "-r r/a.txt\nb", "r/a.txt": "a>1\n-r ../requirements.txt"}, {"a>1", "b"}),
        ({"requirements.txt": "a", "requirements-gpu.txt": "b\nc<3", "m.py": "import c"}, {"a", "c<3"}),
        ({"requirements/base.txt": "a", "requirements/docs.txt": "sphinx"}, {"a"}),
        ({"setup.py": "setup(install_requires=['a[x]>1'], extras_require={'z': ['b>1']})"}, {"a[x]>1"}),
        ({"setup.cfg": "[options]\ninstall_requires = a\n[options.extras_require]\nz = b"}, {"a"}),
        ({"pyproject.toml": "[project]\ndependencies = ['a']\n[build-system]\nrequires = ['b']"}, {"a"}),
        ({"pyproject.toml": "[tool.poetry.dependencies]\na = '>1'\nb = {version = '1', optional = true}"}, {"a>1"}),
    ],
)
def test_only_what_a_run_needs_is_wanted(tmp_path, files, expected):
    assert set(map(as_requirement, wanted_by(Tree(write_project(tmp_path, files))).declared.values())) == expected


def test_a_module_of_the_project_is_no_package_to_install(tmp_path):
    files = {"main.py": "import timm, scipy.io as io\nimport private\n", "timm/__init__.py": ""}
    assert wanted_by(Tree(write_project(tmp_path, files))).undeclared == ["scipy"]


@pytest.mark.parametrize("version", ["2.7", "3.8", "3.13"])
def test_conda_reads_the_request_for_python(tmp_path, monkeypatch, version):
    for platform in "noarch", str(rattler.Subdir.current()):
        write_project(tmp_path / platform, {"repodata.json": '{"packages": {}}'})
    monkeypatch.setenv(conda.CHANNEL_VARIABLE, tmp_path.as_uri())
    with pytest.raises(api.UsageError, match=f"could not install Python {version} .*No candidates"):
        conda.install_python(version, tmp_path / "prefix")
