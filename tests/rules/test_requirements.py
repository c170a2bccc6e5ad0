"""Reading requirements of every kind, and what the port makes of them."""

import random
import tomllib

import pytest

from fixers.bases.file_rule import PortedCode, remarks_on, spliced
from fixers.engine.catalogue import catalogue, choose
from fixers.requirements.reading import pins_in
from tests.support.rewriting import rewrite_whole

PIP, CONDA, TOML, CFG = "requirements.txt", "environment.yml", "pyproject.toml", "setup.cfg"
POETRY, DEPS = "[tool.poetry.dependencies]\n", "dependencies:\n"
GYM = {"originals": {"a.py": "import gym\n"}, "sources": {"a.py": "import gymnasium as gym\nfrom PIL import Image\n"}}


def ported(path, text, target=(2, 14), **port):
    """The new text, and the to-dos."""
    found = [
        each for _, each in remarks_on({path: text}, choose(catalogue().values(), ["pins"]), PortedCode(target, **port))
    ]
    todos = [each.message for each in found if each.status == "todo"]
    return spliced(text, [splice for each in found for splice in each.splices]), todos


RAISED = [
    (PIP, "torch == 1.4.0+cu100 ; sys_platform == 'linux'", "torch == 2.14.* ; sys_platform == 'linux'"),
    (PIP, "Torch (>=1.0, <2)  # why", "Torch (>=2.14)  # why"),
    (
        PIP,
        "torch==1.4; python_version<'3'\ntorch<2; python_version>'3'",
        "torch==1.4; python_version<'3'\ntorch>=2.14; python_version>'3'",
    ),
    (PIP, "torchaudio==0.8.1\nnumpy==1.19.5\nscipy==1.11.4", "torchaudio==2.11.*\nnumpy==2.4.*\nscipy==1.17.*"),
    (PIP, "pandas==1.1\nnumpy==1.26.4\nh5py==3.9", "pandas==3.1.*\nnumpy==2.4.*\nh5py>=3.11"),
    (PIP, "pandas==1.1\nscipy==1.11.4", "pandas==3.1.*\nscipy==1.17.*"),
    (PIP, "transformers==4.3.1\ntokenizers==0.15.0", "transformers==5.27.*\ntokenizers>=0.23.1,<0.24.0"),
    (PIP, "torch\ntyping_extensions==3.7.4", "torch\ntyping_extensions>=4.10.0"),
    (PIP, "nvidia-cudnn-cu11==8.5.0.96\ntorch==2.0.1\ntriton==2.0.0", "torch==2.14.*\ntriton"),
    (
        PIP,
        "pkg-resources==0.0.0\nsklearn==0.0\ndataclasses; python_version<'3.7'",
        "scikit-learn\ndataclasses; python_version<'3.7'",
    ),
    (CONDA, DEPS + "  - conda-forge::pytorch=0.4.1=py27_cuda9.0_1", DEPS + "  - conda-forge::pytorch=2.14"),
    (
        CONDA,
        DEPS + "- pytorch 1.4.0\n- python==2.7\n- pip:\n  - timm==0.3.2",
        DEPS + "- pytorch 2.14.*\n- python=3.11\n- pip:\n  - timm==1.0.*",
    ),
    (CONDA, "dependencies: [python=3.10, 'numpy>=1.15,<1.20|1.21']", "dependencies: [python=3.11, 'numpy>=2.4']"),
    (
        CFG,
        "[options]\ninstall_requires = torch~=1.4\npython_requires = >=3.6, <4",
        "[options]\ninstall_requires = torch>=2.14\npython_requires = >=3.10,<4",
    ),
    (
        CFG,
        "[options.extras_require]\nall =\n    torch<2\n    enum34\n    tqdm",
        "[options.extras_require]\nall =\n    torch>=2.14\n    tqdm",
    ),
    (TOML, '[project]\nrequires-python = "<3.7"', '[project]\nrequires-python = ">=3.11"'),
    (
        TOML,
        "[project]\nrequires-python = '>=3.7'\ndependencies = ['numpy<1.20', 'enum34']",
        "[project]\nrequires-python = '>=3.11'\ndependencies = ['numpy>=2.4']",
    ),
    (
        TOML,
        '[project]\ndependencies = ["torch<2; os_name==\\"nt\\""]',
        '[project]\ndependencies = ["torch>=2.14; os_name==\\"nt\\""]',
    ),
    (TOML, POETRY + 'python = "^3.6"\ntorch = "^1.4"', POETRY + 'python = "^3.10"\ntorch = "^2.14"'),
    (
        TOML,
        POETRY + 'torch = { version = "~1.4 || ~1.5", optional = true }',
        POETRY + 'torch = { version = ">=2.14", optional = true }',
    ),
    (
        TOML,
        POETRY + 'torch = [{version="1.4", python="<3.8"},\n{version="1.8.1", python="^3.8"}]',
        POETRY + 'torch = [{version="1.4", python="<3.8"},\n{version="2.14.*", python="^3.8"}]',
    ),
    (
        "Pipfile",
        '[packages]\n"torch" = "==1.4.0"\nsix = "*"\n[requires]\npython_version = "3.6"',
        '[packages]\n"torch" = "==2.14.*"\nsix = "*"\n[requires]\npython_version = "3.11"',
    ),
    (
        "setup.py",
        "setup(packages=['typing'], install_requires=['typing', 'torch<1'])",
        "setup(packages=['typing'], install_requires=['torch>=2.14'])",
    ),
    (".python-version", "3.6.8", "3.11"),
    (
        "Dockerfile",
        "FROM python:3.7-slim\nRUN pip3 install -U \\\n  torch==1.8.1 'numpy<1.20' h5py==2.10 && ls",
        "FROM python:3.11-slim\nRUN pip3 install -U \\\n  torch~=2.14.0 'numpy>=2.4' 'h5py>=3.11' && ls",
    ),
    (
        "setup.sh",
        "conda create -n torch=1 python=3.6 pytorch==1.7.1 -c conda-forge",
        "conda create -n torch=1 python=3.11 pytorch=2.14 -c conda-forge",
    ),
    (".github/workflows/test.yml", "      python-version: '3.7'", "      python-version: '3.11'"),
]


@pytest.mark.parametrize(("path", "before", "after"), RAISED)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_pin_is_raised_once(path, before, after, newline):
    assert ported(path, f"{before}\n".replace("\n", newline)) == (f"{after}\n".replace("\n", newline), [])
    assert ported(path, after) == (after, [])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (PIP, "torch\ntorch>=0.4\ntorch==2.14.1\ntorch==2.16.0\nefficientnet-pytorch==0.6\n-r more.txt\n-e ."),
        (PIP, "torch==2.14.1\nnumpy==1.26.4\nscipy==1.11.4\ntransformers==4.46.0\ntorchtext==0.6.0"),
        (PIP, "# torch==0.4\ntorch==1.0  # torch-migrate: ignore[pins]\napex @ git+file:///apex"),
        (CONDA, DEPS + "  - python=3.12\n  - pytorch\n"),
        ("env_config.yaml", "torch: {{ broken"),
        (TOML, POETRY + 'python = "^3.6"\ntorch = "^1.13 || ^2"\n[tool.other]\ntorch = "1.4"\nsays = ["torch==0.4"]'),
        (CFG, "[metadata]\ndescription = torch==0.4\n[options]\npython_requires = >=2.7"),
        ("setup.py", "'torch==0.4'\nprint('it needs torch==0.4')\nif version == 'torch==0.4': pass"),
        ("run.sh", "# pip install torch==1.4\npip install torch>=1.4 torch==$V\necho torch==1.4"),
    ],
)
def test_other_lines_stay(path, text):
    assert ported(path, text) == (text, [])


@pytest.mark.parametrize(
    ("path", "text", "words"),
    [
        (PIP, "torch==1.4.0 \\\n    --hash=sha256:00", "compute the hashes anew"),
        (PIP, "wheels/torch-0.3.1-cp27-none-any.whl", "Ask for `torch==2.14.*`"),
        (PIP, "torchtext==0.9.1", "No release after 0.6"),
        (PIP, "tensorflow==1.15", "do not install on Python 3.11"),
        (PIP, "torch==1.4; python_version<'3.8'", "No line asks for torch"),
        (CONDA, "channels:\n  - pytorch\n" + DEPS + "  - pytorch=2.14", "channel ends at torch 2.5"),
        (CONDA, DEPS + "  - cudatoolkit=10.2", "not built for this CUDA"),
        (CONDA, DEPS + "  - certifi=2018.1.18=py36_0\n  - wheel=0.30=py36_1", "builds for an old Python"),
        (CONDA, DEPS + "  - [torch", "not YAML"),
        (TOML, "[project\n", "not TOML"),
        ("Dockerfile", "FROM python:3.6-stretch", "Change it to `python 3.11`"),
        (".travis.yml", "python:\n  - '3.6'\n  - 3.12\n", "or remove it"),
        ("Pipfile.lock", '{"default": {"torch": {"hashes": ["a"], "version": "==1.4.0"}}}', "pipenv lock"),
    ],
)
def test_what_needs_a_person_is_one_to_do(path, text, words):
    new, todos = ported(path, text)
    assert new == text and len(todos) == 1 and words in todos[0]


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        (PIP, "gym[atari]==0.17.2\ntorch>=1", "gymnasium[atari]==1.4.*\ntorch>=1\npillow>=13.0"),
        (PIP, "gymnasium\ngym\nPillow\n", "gymnasium\nPillow\n"),
        (
            CONDA,
            DEPS + "  - pytorch  # x\n  - pip:\n    - gym\n",
            DEPS + "  - pytorch  # x\n  - pillow\n  - pip:\n    - gymnasium\n",
        ),
        (TOML, POETRY + 'gym = "*"\ntorch = "^2.1"\n', POETRY + 'gymnasium = "*"\ntorch = "^2.1"\npillow = "^13.0"\n'),
        (
            TOML,
            '[project]\ndependencies = [\n  "torch",\n  "gym"\n]',
            '[project]\ndependencies = [\n  "pillow",\n  "torch",\n  "gymnasium"\n]',
        ),
        ("go.sh", "pip install torch gym\n", "pip install torch pillow gymnasium\n"),
    ],
)
def test_requirements_follow_the_imports(path, before, after):
    assert ported(path, before, **GYM) == (after, [])


def test_a_package_stays_that_other_code_may_import():
    named = {side: texts | {"b.py": "import_module('gym.envs')"} for side, texts in GYM.items()}
    assert "gym\n" in ported(PIP, "gym\ntorch", **GYM, whole=False)[0]
    assert "gym\n" in ported(PIP, "gym\ntorch", **named)[0]


@pytest.mark.parametrize(("code", "pin"), [("np.trapz([1, 2])", "2.4.*"), ("np.ones(2)", "1.26.4")])
def test_a_pin_that_installs_is_raised_only_for_an_edit(code, pin):
    texts, _ = rewrite_whole({"main.py": f"import numpy as np\n{code}\n", PIP: "numpy==1.26.4\nscipy==1.16.0"}, "2.1")
    assert texts[PIP] == f"numpy=={pin}\nscipy==1.16.0"


def test_companions_match_an_older_target():
    old = "torchvision==0.2.1\ntorchaudio==0.8\ntorchtext==0.9\nnumpy==1.16"
    assert ported(PIP, old, (2, 1))[0] == "torchvision==0.16.*\ntorchaudio==2.1.*\ntorchtext==0.16.*\nnumpy==1.26.*"


def test_a_raised_pin_allows_the_target():
    draw = random.Random(0)
    for _ in range(100):
        operator = draw.choice(["==", "===", "=", "<", "<=", ">", ">=", "~=", "^", "~", ""])
        spec, minor = f"{operator}{draw.randrange(3)}.{draw.randrange(15)}.1", draw.randrange(14)
        new, _ = ported(TOML, f'{POETRY}torch = "{spec}"', (2, minor))
        assert pins_in(TOML, new)[0].allows([(2, minor, patch) for patch in range(3)]), spec


def test_every_string_of_toml_is_placed_whatever_stands_before_it():
    draw = random.Random(0)
    values = ['"a\\"#"', "'b\\'", '"""\n"c" \'\'\'\n"""', "'''d\n\"\"\" # '''", '""', "''", "1 # it's", '{"k" = \'"\'}']
    for _ in range(100):
        noise = "".join(f"k{number} = {draw.choice(values)}\n" for number in range(4))
        text = f"[project]\n{noise}dependencies = ['torch<2']\n"
        assert tomllib.loads(text) and [text[pin.start : pin.end] for pin in pins_in(TOML, text)] == ["<2"], text


def test_what_worked_is_left_where_nothing_has_moved():
    for path, text in {PIP: "argparse\ntorch>=1.8", ".travis.yml": "python: [3.8, 3.12]"}.items():
        assert ported(path, text, moved=False) == (text, []) != ported(path, text)
