import json
import subprocess
import sys
from pathlib import Path

import pytest

from migrate.verify.instrument import instrument_tree
from migrate.verify.running.era_settings import era_settings


@pytest.fixture(scope="session")
def run_folder():
    """Instruments a folder and runs its main.py. Gives what it printed; a failure fails the test."""
    command = [sys.executable, "-m", "tests.support.era_server"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=Path(__file__).parents[3], **pipes) as server:

        def run(folder, era, sites=None, **more):
            assert instrument_tree(folder, era, sites) == []
            job = {"folder": str(folder), "era": era_settings(era), "watch": sites is not None, "more": more}
            print(json.dumps(job), file=server.stdin, flush=True)
            assert server.stdout.readline() == "0\n", (folder / "stderr").read_text()
            return (folder / "stdout").read_text()

        yield run
