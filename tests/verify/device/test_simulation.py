import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import migrate.verify
from tests.verify.device import cuda_cases
from tests.verify.device.cuda_cases import ON_CPU, ON_GPU, ON_GPU_TODAY, REFUSED

PROBE = Path(migrate.verify.__path__[0]) / "probe"
LEGACY_PYTHON = os.environ.get("TORCH_MIGRATE_LEGACY_PYTHON")


def outcomes(python, **snippets):
    command = [python, "-B", cuda_cases.__file__, PROBE]
    environment = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(command, input=json.dumps(snippets), env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return dict(map(json.loads, done.stdout.splitlines()))


@pytest.fixture(scope="module")
def today():
    return outcomes(sys.executable, strict=[*ON_GPU, *ON_GPU_TODAY, *ON_CPU, *REFUSED], lenient=list(REFUSED))


@pytest.fixture
def strict(today):
    return today["strict"]


@pytest.mark.parametrize("snippet", ON_GPU + ON_GPU_TODAY)
def test_result_is_on_the_gpu(strict, snippet):
    assert strict[snippet] == "cuda:0"


@pytest.mark.parametrize("snippet", ON_CPU)
def test_result_is_on_the_cpu(strict, snippet):
    assert strict[snippet] == "cpu"


@pytest.mark.parametrize("snippet", REFUSED)
def test_mixed_devices_raise(strict, snippet):
    assert REFUSED[snippet] in strict[snippet]


def test_lenient_device_refuses_nothing(today):
    assert today["lenient"] == dict.fromkeys(REFUSED, "ran")


@pytest.mark.skipif(not LEGACY_PYTHON, reason="needs TORCH_MIGRATE_LEGACY_PYTHON")
def test_old_torch_runs_cuda_code_on_the_cpu():
    assert outcomes(LEGACY_PYTHON, lenient=ON_GPU)["lenient"] == dict.fromkeys(ON_GPU, "cpu")
