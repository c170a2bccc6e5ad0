"""A run that is forked from an importer behaves as one that starts afresh."""

import os
import sys

import psutil
import pytest

from fixers.releases.era import Era
from migrate.project.settings import Options
from migrate.project.tree import Tree
from migrate.verify.request import Request
from migrate.verify.running.forking.importers import Importers, can_fork
from migrate.verify.running.forking.sources import show_hashes
from migrate.verify.running.process import Limits, run_shell
from migrate.verify.running.runtime import open_bench
from tests.support.verifying import write_project

pytestmark = pytest.mark.skipif(not can_fork(sys.version_info[:2]), reason="runs are not forked on this machine")

FORKED = "import sys; print('forked' if 'sympy' in sys.modules else 'fresh', file=open(sys.argv[1], 'a'))"
FILES = {
    "which.py": FORKED + "  # torch\n",
    "tools/__init__.py": "",
    "tools/facts.py": """
        import multiprocessing.process, os, signal, sys, tempfile
        print(sorted(globals()), __file__ if sys.argv[0] != "-c" else "", __spec__ and __spec__.name, type(__loader__))
        print(sys.argv, sys.orig_argv, sys.path, sys.flags, os.getcwd(), multiprocessing.process.ORIGINAL_DIR)
        print(sorted(os.environ.items()), hash("text"), tempfile.gettempdir() == os.environ["TMPDIR"])
        print([(s.name, s.mode, s.encoding, s.errors, s.seekable()) for s in (sys.stdin, sys.stdout, sys.stderr)])
        print([signal.getsignal(number) for number in range(1, 32)], repr(sys.stdin.read()), "torch" in sys.modules)
        print(len(os.listdir("/proc/self/fd")))
        """,
    "ends.py": """
        import atexit, os, signal, sys, threading, time
        atexit.register(print, "at exit")
        left_open = open("left-open", "w")
        left_open.write("flushed\\n")
        threading.Timer(0.01, int).start()
        exec(sys.argv[1])
        """,
    "waits.py": """
        import signal, sys, time
        signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))
        open("pipe", "w").close()
        time.sleep(60)
        """,
    "broken.py": "def (:\n",
}
COMMANDS = {
    "script": "python tools/facts.py one 'two words' > out; cat out",
    "module": "echo text | python -u -m tools.facts -x",
    "elsewhere": "cd tools && PYTHONPATH=.. CUDA_VISIBLE_DEVICES=0 python3 ./facts.py && python -c 'import facts'",
    "status": "python ends.py 'sys.exit(7)'; echo $?; cat left-open; python ends.py 'sys.exit(\"why\")'",
    "exception": "python ends.py '1 / 0'; echo $?; python -m ends 'raise KeyboardInterrupt'; echo $?",
    "crash": "python ends.py 'os.kill(os.getpid(), signal.SIGSEGV)'",
    "signal": "mkfifo pipe; bash -c 'set -m; python waits.py & cat pipe; kill $!; wait $!; echo $?' 2>&1 | tail -1",
    "no such program": "python broken.py; python absent.py; python -m absent; echo 'print(1)' | python",
}


def bench_for(root, files=FILES, said=None):
    tree = Tree(write_project(root / "project", files))
    return open_bench(Request(tree, tree, Era((2, 0), (3, 11)), Options()), (said if said is not None else []).append)


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_a_fork_is_like_a_fresh_start(tmp_path, command):
    endings = []
    with bench_for(tmp_path) as bench:
        side = bench.port()
        for fresh in False, True:
            run = bench.run(side, f"python which.py {tmp_path}/how; {command}", probe={"record": False}, fresh=fresh)
            texts = (text.replace(run.out.parent.name, "run") for text in (run.exit.stdout, run.exit.stderr))
            endings.append((run.exit.status, *texts))
    assert (tmp_path / "how").read_text().split() == ["forked", "fresh"]
    assert endings[0] == endings[1]


def test_what_a_fork_would_not_inherit_starts_afresh(tmp_path):
    prefixes = ["ulimit -n 99;", "umask 061;", "OMP_NUM_THREADS=7", "nice", "setsid -w", "trap '' HUP;", "exec 5>x;"]
    command = "".join(f"({prefix} python which.py how);" for prefix in prefixes) + "python -O which.py how; cat how"
    with bench_for(tmp_path) as bench:
        assert bench.run(bench.port(), command).exit.stdout.split() == ["fresh"] * (len(prefixes) + 1)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import tqdm", "it has its own module tqdm"),
        ("import sys; sys.path.insert(0, 'lib'); import mpmath", "it has its own module mpmath"),
        ("import os; os.environ['MKL_NUM_THREADS'] = '33'; FORKED and __import__('torch')", "it sets MKL_NUM_THREADS"),
        ("sys.modules['numpy'] = None; FORKED and __import__('torch')", "it replaces the module numpy"),
    ],
)
def test_a_program_that_would_load_something_else_is_run_again(tmp_path, source, reason):
    own = "tqdm.py" if "tqdm" in source else "lib/mpmath/__init__.py"
    main = f"import sys  # torch\nFORKED = 'sympy' in sys.modules\nprint('start')\n{source}\nprint(FORKED)\n"
    said = []
    with bench_for(tmp_path, {"main.py": main, own: ""}, said) as bench:
        side = bench.port()
        assert bench.run(side, "python main.py").exit.stdout == "start\nFalse\n"
        assert reason in said[-1] and not bench.forks(side)


def test_torch_appears_as_it_is_imported(tmp_path):
    main = """
        import importlib.util, os, sys
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
        print("sympy" in sys.modules, importlib.util.find_spec("torch").origin.endswith(".py"), "torch" in sys.modules)
        import torch.nn as nn, torch
        os.environ["MASTER_PORT"] = "1"
        torch.manual_seed(0)
        print(type(torch.__loader__).__name__, hasattr(torch.distributed, "fsdp"), "torch._dynamo" in sys.modules)
        torch.optim.SGD(nn.Linear(1, 1).parameters(), 0.1)
        print(hasattr(torch.distributed, "fsdp"), "torch._dynamo" in sys.modules)
        """
    with bench_for(tmp_path, main) as bench:
        ending = bench.run(bench.port(), "python main.py").exit
    assert ending.stdout == "True True False\nSourceFileLoader False False\nTrue True\n", ending.stderr


def test_limits_hold_and_nothing_is_left(tmp_path):
    main = f"""
        import os, time, torch
        if not os.fork():
            os.setsid()
        print(os.getpid(), file=open({str(tmp_path / "pids")!r}, "a"))
        time.sleep(600)
        """
    with bench_for(tmp_path, main) as bench:
        side, pids = bench.port(), tmp_path / "pids"
        run = bench.run(side, "python main.py", cancelled=lambda: pids.exists() and len(pids.read_text().split()) == 2)
        assert run.exit.limit == "cancelled"
        assert not any(psutil.pid_exists(int(pid)) for pid in pids.read_text().split())
        assert bench.run(side, "python main.py", limits=Limits(memory=1 << 20)).exit.limit == "memory"


def test_an_importer_that_fails_leaves_the_run_to_a_fresh_keeper(tmp_path):
    importers = Importers()
    with importers.kept():
        importer = importers.get("/bin/false", os.environ)
        assert run_shell("echo ran", tmp_path, os.environ, Limits(), importer=importer).stdout == "ran\n"
        waiting = importers.get(sys.executable, os.environ)
    assert waiting.process.returncode is not None


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("for x in set(names): pass", True),
        ("{name for name in names}", True),
        ("a.keys() & b", True),
        ("hash(name) % 5", True),
        ("print 'not parsed'", True),
        ("x = {'set': a - b, **dict(c.items())}", False),
    ],
)
def test_the_hash_seed_varies_where_it_could_show(tmp_path, source, shown):
    assert show_hashes([write_project(tmp_path, source) / "main.py"]) == shown
