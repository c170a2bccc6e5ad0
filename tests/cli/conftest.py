import sys
from typing import NamedTuple

import pytest

from migrate.cli import main


class Output(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(tmp_path, monkeypatch, capfdbinary):
    """Run the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["torch-migrate", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Output(stop.value.code, *(text.decode("utf-8", "surrogateescape") for text in capfdbinary.readouterr()))

    return run
