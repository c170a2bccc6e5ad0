"""Verdicts on programs that need no torch, which makes them quick."""

import json
import sys

import psutil
import pytest

from migrate.errors import UsageError
from tests.support.verifying import verify_edit, verify_pair, write_project

PRINTS = "x = 2\nprint('result', x)\n"


def test_the_report_is_json_and_places_the_difference(tmp_path):
    report = json.loads(json.dumps(verify_edit(tmp_path, PRINTS, "2", "3").to_json()))
    assert (report["verdict"], report["reference"], report["speed"]) == ("differs", "real", None)
    assert (report["first_difference"]["path"], report["first_difference"]["line"]) == ("main.py", 2)
    assert report["edits_run"] == [{"rule": "edit", "path": "main.py", "line": 1}]


@pytest.mark.parametrize(
    ("fault", "options", "words"),
    [
        ("raise KeyError('k')", {}, "KeyError: 'k'"),
        ("raise KeyError('k')", {"run": "python main.py | cat"}, "KeyError: 'k'"),
        ("print 'x'", {}, "SyntaxError"),
        ("import sys; sys.exit(4)", {}, "status 4"),
        ("import os; os.kill(os.getpid(), 11)", {}, "SIGSEGV"),
        ("import os; os.kill(os.getpid(), 9)", {"run": "python main.py; true"}, "died"),
        ("import time; time.sleep(600)", {"timeout": 4}, "did not finish"),
        ("import time; a = b'x' * 200_000_000; time.sleep(600)", {"memory": 100 << 20}, "out of memory"),
        ("while True: __import__('os').write(1, b'x' * 1_000_000)", {}, "printed too much"),
        (
            "import multiprocessing as m; p = m.get_context('fork').Process(target=len); p.start(); p.join()",
            {},
            "child",
        ),
        ("import threading; t = threading.Thread(target=lambda: 1 / 0); t.start(); t.join()", {}, "ZeroDivision"),
    ],
)
def test_a_fault_differs_in_the_port_and_is_inconclusive_in_the_original(tmp_path, fault, options, words):
    broken = verify_pair(tmp_path / "port", PRINTS, f"{PRINTS}{fault}\n", **options)
    assert (broken.verdict, broken.first_difference.kind) == ("differs", "failure")
    assert words in broken.reason
    unsound = verify_pair(tmp_path / "original", f"{PRINTS}{fault}\n", PRINTS, **options)
    assert unsound.verdict == "inconclusive"
    assert words in unsound.reason and "agreed for 0 steps" in unsound.reason


def test_a_port_that_crashes_differs_from_an_original_that_never_ends(tmp_path):
    source = "import time\nprint(1)\ntime.sleep(600)\n"
    assert verify_edit(tmp_path, source, "print(1)", "print(one)", timeout=4).verdict == "differs"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux hands us orphans")
def test_a_daemon_does_not_outlive_the_run(tmp_path):
    verify_pair(tmp_path, PRINTS, PRINTS, run=f"(setsid sleep 600 & echo $! >> {tmp_path}/daemons); python main.py")
    daemons = (tmp_path / "daemons").read_text().split()
    assert len(daemons) == 2 and not any(psutil.pid_exists(int(pid)) for pid in daemons)


@pytest.mark.parametrize("run", ["true", "echo 1", "python -c 'print(\"done\")'"])
def test_nothing_observed_is_inconclusive(tmp_path, run):
    verification = verify_pair(tmp_path, PRINTS, PRINTS, run=run)
    assert (verification.verdict, verification.reason[:20]) == ("inconclusive", "Nothing was observed")


def test_edits_that_never_ran_are_listed_and_prove_nothing(tmp_path):
    source = f"import os\n\ndef unused():\n    return (1,\n            5)\n\n{PRINTS}"
    port = source.replace("5", "6").replace("import os", "import sys")
    assert verify_pair(tmp_path, source, port).verdict == "inconclusive"
    verification = verify_pair(tmp_path, source, port.replace("x = 2", "x = 1 + 1"))
    assert verification.verdict == "equivalent"
    assert [edit.line for edit in verification.edits_run] == [1, 7]
    assert [edit.line for edit in verification.edits_never_run] == [5]


def test_a_module_from_the_users_own_tree_is_inconclusive(tmp_path):
    main = f"import sys\nsys.path.insert(0, {str(tmp_path / 'before')!r})\nimport model\n"
    verification = verify_pair(
        tmp_path, {"main.py": main, "model.py": PRINTS}, {"main.py": main, "model.py": "print(3)"}
    )
    assert verification.verdict == "inconclusive" and "outside the scratch copy" in verification.reason


def test_an_installed_copy_of_the_project_is_inconclusive(tmp_path):
    files = {"scripts/main.py": "import model\n", "model/__init__.py": PRINTS}
    run = f"PYTHONPATH={write_project(tmp_path / 'site', files)} python scripts/main.py"
    assert verify_pair(tmp_path, files, files | {"model/__init__.py": "print(3)"}, run=run).verdict == "inconclusive"


def test_a_path_to_the_users_tree_is_turned_to_the_copy(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "before/src"))
    files = {"main.py": "import model\n", "src/model.py": PRINTS}
    assert verify_pair(tmp_path, files, files | {"src/model.py": "print(3)"}).first_difference.path == "src/model.py"


def test_subprocesses_are_probed_under_a_replaced_path(tmp_path):
    files = {
        "sub/main.py": "import subprocess, sys\nsubprocess.run([sys.executable, '-m', 'child'])\n",
        "child.py": "import random\nprint(random.random())\n",
    }
    run = "cd sub; export PYTHONPATH=..; python3 main.py"
    verification = verify_pair(tmp_path, files, files, run=run)
    assert (verification.verdict, verification.seeds) == ("equivalent", 3)


def test_further_seeds_are_run_only_while_they_matter(tmp_path):
    assert verify_pair(tmp_path, PRINTS, PRINTS).seeds == 1
    unused = f"import random\nrandom.random()\n{PRINTS}"
    assert verify_pair(tmp_path, unused, unused).seeds == 2
    # The first seed's draw is 0.84, the second's 0.13.
    rare = verify_edit(tmp_path, "import random\nprint(max(random.random(), 0.0))\n", "0.0", "0.5")
    assert (rare.verdict, rare.seeds) == ("differs", 2)


def test_an_extra_draw_does_not_shift_the_rest(tmp_path):
    source = "import numpy as np\nunused = 0\nprint(np.random.rand(2), np.random.default_rng().random())\n"
    verification = verify_edit(tmp_path, source, "unused = 0", "unused = np.random.rand(2)", seeds=1)
    assert verification.verdict == "equivalent"
    assert "main.py:2" in verification.notes[0]


def test_the_clock_and_process_ids_are_no_difference_but_their_neighbours_are(tmp_path):
    source = """
        import datetime, os, time
        began = time.time()
        print(datetime.datetime.now(), os.getcwd(), object(), "loss", 0.5)
        print("loss", 0.25, "rate", 5 / (time.time() - began), "process", os.getpid())
    """
    respelt = source.replace("began = time.time()", "began = time.time(); time.perf_counter()")
    assert verify_pair(tmp_path, source, respelt).verdict == "equivalent"
    assert verify_pair(tmp_path, source, respelt.replace("0.25", "0.26")).verdict == "differs"


def test_a_program_that_prints_only_chance_is_inconclusive(tmp_path):
    source = "import os\nprint(os.getpid())\n"
    assert verify_pair(tmp_path, source, source).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ("open('a.csv', 'w').write('1,0.30000001')", "open('a.csv', 'w').write('1,0.3')", "equivalent"),
        ("open('a.csv', 'w').write('1,0.3')", "open('a.csv', 'w').write('2,0.3')", "differs"),
        ("open('a.csv', 'w').write('1')", "open('b.csv', 'w').write('1')", "differs"),
        ("open('a.csv', 'w').write('1')", "print(end='')", "differs"),
        ("__import__('os').system('echo 1')", "__import__('os').system('echo 2')", "differs"),
        ("__import__('numpy').save('a', [1., 2])", "__import__('numpy').save('a', [2., 1])", "differs"),
    ],
)
def test_files_and_the_output_of_other_programs_count(tmp_path, before, after, verdict):
    assert verify_pair(tmp_path, before, after).verdict == verdict


def test_plots_open_no_window_and_their_data_counts(tmp_path):
    pytest.importorskip("matplotlib")
    source = "import matplotlib\nmatplotlib.use('TkAgg')\nimport matplotlib.pyplot as p\np.plot([1, 2])\np.pause(600)\n"
    verification = verify_edit(tmp_path, source, "[1, 2]", "[1, 3]", timeout=120)
    assert (verification.verdict, verification.first_difference.line) == ("differs", 4)


def test_pytest_is_compared_test_by_test(tmp_path):
    tests = """
        import pytest, model
        def test_kept(): assert model.half(4) == 2
        def test_broken(): assert model.half(5) == 2
        def test_old(): assert model.half(4) == 3
        def test_skipped(): pytest.skip()
    """
    before = {"test_model.py": tests, "model.py": "def half(n):\n    return n // 2\n"}
    after = before | {"model.py": "def half(n):\n    return n / 2\n"}
    run = "pytest -q --disable-plugin-autoload"
    verification = verify_pair(tmp_path, before, after, run=run)
    assert [test.status for test in verification.tests] == ["equivalent", "broken", "failed before", "skipped"]
    assert (verification.verdict, verification.first_difference.line) == ("differs", 3)
    partial = verify_pair(tmp_path, before, after, run=f"{run} -k 'kept or old'")
    assert partial.verdict == "equivalent" and "1 test that failed" in partial.reason
    assert verify_pair(tmp_path, before, after, run=f"{run} -k old").verdict == "inconclusive"
    assert verify_pair(tmp_path, before, before | {"model.py": "import absent\n"}, run=run).verdict == "differs"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"python": "no-such-python"}, "--python no-such-python: no such program"),
        ({"legacy_python": "true"}, "--legacy-python true: not a working Python"),
        ({"seeds": 0}, "--seeds must be more than 0"),
        ({"run": " "}, "--run needs a command"),
    ],
)
def test_wrong_options_are_named(tmp_path, options, words):
    with pytest.raises(UsageError, match=words):
        verify_pair(tmp_path, PRINTS, PRINTS, **options)


def test_an_interpreter_without_torch_is_named(tmp_path):
    bare = tmp_path / "python"
    bare.write_text(f'#!/bin/sh\nexec {sys.executable} -S -E "$@"\n')
    bare.chmod(0o755)
    with pytest.raises(UsageError, match="needs torch and numpy, which .*python lacks"):
        verify_pair(tmp_path, PRINTS, PRINTS, python=str(bare))
