import json
import subprocess
import sys
from pathlib import Path

import pytest

from fixers.dating.ranges import Dating
from migrate.verify.instrument import instrument_tree


@pytest.fixture(scope="session")
def run_folder():
    """Instruments a folder and runs its main.py. Gives what it printed; a failure fails the test."""
    command = [sys.executable, "-m", "tests.support.era_server"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=Path(__file__).parents[3], **pipes) as server:

        def run(folder, era, sites=None):
            assert instrument_tree(folder, era, sites) == []
            job = {"folder": str(folder), "torch": era.torch, "python": era.python, "watch": sites is not None}
            job["packages"] = Dating.exactly(era).packages()
            print(json.dumps(job), file=server.stdin, flush=True)
            assert server.stdout.readline() == "0\n", (folder / "stderr").read_text()
            return (folder / "stdout").read_text()

        yield run
