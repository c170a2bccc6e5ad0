"""Fleets: lists, the table, resuming, and workers that die, locally and on a Dask cluster on loopback."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from pathlib import Path

import psutil
import pytest

from migrate.errors import UsageError
from migrate.fleet import run_fleet, workers
from migrate.fleet.listing import read_orders
from migrate.fleet.row import migrate_one
from tests.support.repositories import (
    LEGACY,
    PORTED,
    TWO_RULES,
    branch,
    commit,
    everything_in,
    git,
    repository,
    run,
    shown,
    tip,
    write,
)

NAMES = ["one", "two", "three"]
FATAL = """
import os, signal
from migrate.api import Rule

class Fatal(Rule):
    "Kills the process that migrates the file two.py, while lives are left."
    name = "fatal"
    calls = ("torch.ones",)

    def transform(self, call, context):
        if call.file.path == "two.py" and (lives := os.listdir({0!r})):
            os.unlink(os.path.join({0!r}, lives[0]))
            os.kill(os.getpid(), signal.SIGKILL)
"""
ALONE = """
import threading, time
from migrate.api import Rule

LOCK = threading.Lock()

class Alone(Rule):
    "Fails if two threads of a process migrate at once."
    name = "alone"
    calls = ("torch.ones",)

    def transform(self, call, context):
        assert LOCK.acquire(blocking=False)
        time.sleep(0.3)
        LOCK.release()
"""


@pytest.fixture
def listing(tmp_path):
    for name in NAMES:
        repository(tmp_path / name, {f"{name}.py": LEGACY})
    return write(tmp_path, {"list.txt": "# the lab's models\n\n" + "\n".join(NAMES)}) / "list.txt"


@pytest.fixture
def in_this_process(monkeypatch):
    """Spares the start of a process where processes are not the subject."""
    with ThreadPoolExecutor(1) as slot:
        threads = workers.Crew(lambda: 1, lambda: slot, migrate_one)
        monkeypatch.setattr(workers, "_local", lambda jobs: nullcontext(threads))
        yield


def fleet(listing, *options):
    done = run("fleet", listing, *TWO_RULES, "--format", "json", *options)
    return done.status, done.json["repositories"]


def states(rows):
    return [row["state"] for row in rows]


def fatal(tmp_path, times):
    write(tmp_path, {f"lives/{n}": "" for n in range(times)} | {"fatal.py": FATAL.format(str(tmp_path / "lives"))})
    return "--rules", "fatal.py", "--select", "fatal"


def assert_each_has_one_branch_written_once(tmp_path):
    for name in NAMES:
        branch(name, "--name", "alone", "--rules", "fatal.py", "--select", "fatal")
        assert git(name, "diff", "alone", "torch-migrate") == "" and shown(name, f"{name}.py") == PORTED
        assert len(git(name, "reflog", "torch-migrate").splitlines()) == 1
    assert not os.listdir(tmp_path / "lives")


def test_it_goes_on_past_a_failure_and_a_second_run_changes_nothing(listing, tmp_path, in_this_process):
    listing.write_text("one\nabsent\ntwo\n")
    status, rows = fleet(listing)
    assert (status, states(rows)) == (2, ["created", "failed", "created"]) and "no such folder" in rows[1]["error"]
    assert (rows[0]["edits"], rows[0]["commit"]) == ({"variable": 1, "softmax-dim": 1}, tip("one"))
    before = everything_in(tmp_path)
    assert states(fleet(listing)[1]) == ["unchanged", "failed", "unchanged"]
    assert everything_in(tmp_path) == before


def test_a_dry_run_shows_the_diffs_and_writes_nothing(listing, tmp_path, in_this_process):
    listing.write_text(f"one\n{(tmp_path / 'two').as_uri()}\n")
    before = everything_in(tmp_path)
    status, rows = fleet(listing, "--dry-run")
    assert status == 0 and all("+p = F.softmax(x, dim=1)" in row["diff"] for row in rows)
    assert everything_in(tmp_path) == before


def test_the_table_and_the_page(listing, tmp_path, in_this_process):
    commit(tmp_path / "one", {"<i>.py": "def f(:\n"})
    listing.write_text("one\n<b>\n")
    done = run("fleet", listing, *TWO_RULES, "--html", "fleet.html")
    assert done.out.splitlines()[1].split()[1:] == ["created", "1", "2", "1", "not", "verified"]
    assert "1 created, 1 failed; 2 edits, 1 to-do." in done.out and "2 of 2" in done.err
    page = (tmp_path / "fleet.html").read_text()
    assert "&lt;i&gt;.py:1" in page and "no such folder" in page and "<i>" not in page and "<b>" not in page


def test_it_resumes_but_redoes_what_has_moved(listing, tmp_path, in_this_process):
    def interrupt(row):
        if row.repository.endswith("two"):
            raise KeyboardInterrupt

    orders = read_orders(listing, {"from_torch": "0.3"})
    with pytest.raises(KeyboardInterrupt):
        run_fleet(orders, 1, None, interrupt)
    (journal,) = (tmp_path / "torch-migrate-work").glob("*.jsonl")
    journal.write_text(journal.read_text() + '\n["cut sh')
    commit(tmp_path / "two", {"more.py": LEGACY})
    rows = run_fleet(orders, 1, None, lambda row: None)
    assert [(row.state, row.resumed) for row in rows] == [("created", True), ("updated", False), ("created", False)]
    assert not journal.exists()


def test_each_repository_has_its_own_options(listing, tmp_path, in_this_process):
    text = """
        [defaults]
        from = "0.3"
        name = "usual"
        select = ["variable"]
        [[repository]]
        repo = "../one"
        [[repository]]
        repo = "../two"
        name = "own"
        select = ["custom"]
        rules = ["mine.py"]
    """
    query = "import bowler\nzeros = bowler.Query().select_method('ones').rename('zeros')"
    write(tmp_path, {"lists/fleet.toml": text, "lists/mine.py": query})
    assert run("fleet", "lists/fleet.toml", "--name", "asked").status == 0
    assert shown("one", "one.py", "asked") == PORTED.replace(", dim=1", "")
    assert shown("two", "two.py", "own") == LEGACY.replace("ones", "zeros")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "# nothing\n", "names no repository"),
        ("a.txt", "one\n./one/\n", "is listed 2 times"),
        ("a.toml", "[[repository]\n", "line 1"),
        ("a.toml", "[[repo]]\n", "expected only"),
        ("a.toml", "[[repository]]\nname = 'x'", "repository 1 lacks repo"),
        ("a.toml", "[[repository]]\nrepo = 'x'\ncolour = 1", "unknown option 'colour'"),
        ("a.toml", "[[repository]]\nrepo = 'x'\nfrom = 1.10", "from must be text in quotes"),
        ("a.toml", "[[repository]]\nrepo = 'x'\nto = '0.1'", "repository 1: to: 0.1 is not between"),
        ("a.toml", "[defaults]\npush = 'no'", "defaults: push must be true or false"),
    ],
)
def test_a_faulty_list(tmp_path, name, text, message):
    with pytest.raises(UsageError, match=message):
        read_orders(write(tmp_path, {name: text}) / name, {})


def test_two_branches_of_one_url_share_a_clone(listing, tmp_path):
    tables = "".join(f"[[repository]]\nrepo = '{(tmp_path / 'one').as_uri()}'\nname = '{name}'\n" for name in "ab")
    status, rows = fleet(write(tmp_path, {"list.toml": tables}) / "list.toml", "--jobs", "2")
    assert status == 0 and [shown(rows[0]["folder"], "one.py", name) for name in "ab"] == [PORTED] * 2


def test_a_local_process_that_dies_is_replaced(listing, tmp_path):
    status, rows = fleet(listing, "--jobs", "2", *fatal(tmp_path, 1))
    assert (status, states(rows)) == (0, ["created"] * 3)
    assert_each_has_one_branch_written_once(tmp_path)


def test_a_repository_that_kills_every_process_fails_alone(listing, tmp_path):
    status, rows = fleet(listing, "--jobs", "1", *fatal(tmp_path, 5))
    assert (status, states(rows)) == (2, ["created", "failed", "created"]) and "died 2 times" in rows[1]["error"]


@pytest.fixture
def cluster(tmp_path, request):
    """A scheduler and workers with these numbers of threads, each a process that listens on 127.0.0.1 alone."""
    pytest.importorskip("distributed")
    (home := tmp_path / "cluster").mkdir()
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    loopback = "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *loopback]
            process = stack.enter_context(subprocess.Popen(command, cwd=home, env=environment))
            stack.callback(process.kill)
            return process

        scheduler, address = (
            start("scheduler", "--port", "0", "--scheduler-file", "address.json"),
            home / "address.json",
        )
        while not (address.exists() and address.read_text().rstrip().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.1)
        address = json.loads(address.read_text())["address"]
        yield (
            address,
            scheduler,
            [start("worker", address, "--no-nanny", "--nthreads", str(threads)) for threads in request.param],
        )


@pytest.mark.parametrize("cluster", [[3]], indirect=True)
def test_a_new_process_and_a_worker_with_threads_migrate_several_repositories(listing, tmp_path, cluster):
    """Both start with nothing imported, and their threads begin at the same moment."""
    write(tmp_path, {"alone.py": ALONE})
    options = "--scheduler", cluster[0], "--rules", "alone.py", "--select", "alone", "--format", "json"
    done = subprocess.run(
        [sys.executable, "-m", "migrate", "fleet", listing, *TWO_RULES, *options],
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])},
        capture_output=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert states(json.loads(done.stdout)["repositories"]) == ["created"] * 3
    assert [shown(name, f"{name}.py") for name in NAMES] == [PORTED] * 3


@pytest.mark.parametrize("cluster", [[1, 1]], indirect=True)
def test_a_dask_worker_dies_in_mid_run(listing, tmp_path, cluster):
    address, scheduler, processes = cluster
    options = "--scheduler", address, *fatal(tmp_path, 1)
    status, rows = fleet(listing, *options)
    assert (status, states(rows)) == (0, ["created"] * 3), rows
    assert_each_has_one_branch_written_once(tmp_path)
    (survivor,) = [process for process in processes if process.poll() is None]
    assert states(fleet(listing, *options)[1]) == ["unchanged"] * 3
    sockets = [each for process in (scheduler, survivor) for each in psutil.Process(process.pid).net_connections()]
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
    assert "no rule or family" in fleet(listing, *options, "--ignore", "absent")[1][0]["error"]


def test_without_dask_it_says_what_to_install(listing, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "torch-migrate[fleet]" in run("fleet", listing, "--scheduler", "tcp://127.0.0.1:8786").err
