"""Ports run on the CPU and on the strict simulated GPU, and compute there what the originals did."""

from pathlib import Path

import pytest

from tests.support.fixtures import FOLDER, after_of
from tests.support.rewriting import rewrite
from tests.support.running import run_script

SITUATIONS = Path(__file__).parent.parent / "fixtures" / "situations"
RULES = (
    "cuda-guard cuda-call cuda-literal cuda-tensor-type cuda-function cuda-flag cuda-argument cuda-option "
    "new-tensor map-location forward-device constructor-of-tensor index-device optimizer-device"
)
LAUNCHER = """
import runpy
from migrate.verify.probe import device
assert device.install(strict={strict})
runpy.run_path("program.py", run_name="__main__")
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")

    def run(text, on):
        (tmp_path / "program.py").write_text(text)
        (tmp_path / "main.py").write_text(LAUNCHER.format(strict=on == "gpu"))
        return run_script(tmp_path, "program.py" if on == "cpu" else "main.py")

    return run


def situation(name):
    original = (SITUATIONS / name / "main.py").read_text()
    done = rewrite(original, "1.4")
    assert done.lines("todo") == []
    return original, done.text


def test_a_script_with_a_fixed_gpu_runs_anywhere(run):
    original, port = situation("fixed_gpu")
    expected = run(original, "gpu").stdout
    assert expected.endswith("on cuda\n") and run(original, "cpu").status
    assert run(port, "gpu") == (0, expected, "")
    assert run(port, "cpu") == (0, expected.replace("cuda", "cpu"), "")


def test_a_script_half_moved_to_a_gpu_runs_anywhere(run):
    original, port = situation("moved_to_gpu")
    working = original.replace("optimizer.to(device)\n", "")
    expected = run(working, "cpu").stdout
    assert expected.endswith("on cpu\n") and run(working, "gpu").status
    assert run(port, "cpu") == (0, expected, "")
    assert run(port, "gpu") == (0, expected.replace("cpu", "cuda"), "")


@pytest.mark.parametrize(
    "before",
    [path for rule in RULES.split() for path in sorted((FOLDER / rule).glob("*before.py"))],
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_fixture_holds_on_a_gpu(run, before):
    ran = run(after_of(before).read_text(), "gpu")
    assert ran.status == 0, ran.stderr


@pytest.mark.parametrize(("action", "place"), [("store_true", "cpu"), ("store_false", "cuda")])
def test_the_projects_flag_keeps_its_meaning(run, action, place):
    port = rewrite(f"""
        import argparse
        import torch

        def main():
            parser = argparse.ArgumentParser()
            parser.add_argument('--cuda', action='{action}')
            args = parser.parse_args()
            x = torch.ones(1)
            if args.cuda:
                x = x.cuda()
            print(x.device.type)

        main()
    """).text
    assert "x = x.to(device)" in port
    assert run(port, "gpu").stdout == f"{place}\n"


def test_a_flag_that_another_file_sets_keeps_its_guard():
    library = "USE_CUDA = False\ndef move(x):\n    if USE_CUDA:\n        x = x.cuda()\n    return x\n"
    main = "import library\nlibrary.USE_CUDA = True\n"
    assert rewrite({"main.py": main, "library.py": library}).texts["library.py"] == library


def test_cuda_is_not_started_before_another_file_picks_the_gpu():
    library = "import torch\ndef make():\n    return torch.ones(1).cuda()\n"
    main = "import os, library\nos.environ['CUDA_VISIBLE_DEVICES'] = '1'\nlibrary.make()\n"
    port = rewrite({"main.py": main, "library.py": library}).texts["library.py"]
    assert port == library.replace(".cuda()", ".to('cuda' if torch.cuda.is_available() else 'cpu')")


@pytest.mark.parametrize(
    "imports", ["from torch import nn", "from torch.autograd import Variable\nimport torch.nn as nn"]
)
def test_torch_is_imported_before_the_device_is_chosen(run, imports):
    port = rewrite(f"{imports}\n\nprint(nn.Linear(1, 1).cuda().weight.device.type)\n").text
    assert run(port, "cpu") == (0, "cpu\n", "")


def test_an_unrelated_script_that_forks_does_not_matter():
    files = {"main.py": "import torch\nx = torch.ones(1).cuda()\n", "hogwild.py": "import torch.multiprocessing\n"}
    assert rewrite(files).text.endswith(".to(device)\n")


def test_code_for_torch_2_is_left_alone():
    original = (SITUATIONS / "fixed_gpu" / "main.py").read_text()
    assert rewrite(original, "2.0", "3.11", select=["devices"]).plan.findings == []
