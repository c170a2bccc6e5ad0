"""Put stand-ins for gh and glab on the PATH."""

import json
import os
import sys
from pathlib import Path

from tests.support import stand_in_host


class StandIn:
    def __init__(self, folder):
        self._file = folder / "state.json"
        self.set()

    def set(self, **state):
        self._file.write_text(json.dumps({"calls": [], "requests": [], **state}))

    def __getattr__(self, key):
        return json.loads(self._file.read_text())[key]


def install_hosts(tmp_path, monkeypatch):
    (folder := tmp_path / "bin").mkdir()
    for name in ("gh", "glab"):
        (folder / name).write_text(f"#!{sys.executable} -IS\n{Path(stand_in_host.__file__).read_text()}")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return StandIn(folder)
