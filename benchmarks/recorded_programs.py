"""Score the command on the programs in `tests/fixtures`, whose output was recorded on real old releases.

    python -m benchmarks.recorded_programs ports [--guess-era] [--watched]
    python -m benchmarks.recorded_programs verdicts [--legacy-python PYTHON]

`ports` migrates each program, runs it, and compares what it prints with the recording. `verdicts` verifies each
program against a correct port, against itself where today's torch breaks it, and against ports with a planted mistake.
"""

import argparse
import json
import os
import re
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from subprocess import CompletedProcess, run
from typing import Any

from tests.support.programs import FOLDER, PROGRAMS, prints_the_same

ENV = os.environ | {"OMP_NUM_THREADS": "1", "MPLBACKEND": "Agg"}
WATCHED = ["--run", "python main.py", "--no-speed"]
Trial = tuple[str, Callable[[Path], str]]


def python(*words: str | Path, folder: Path | None = None) -> CompletedProcess[str]:
    return run([sys.executable, *words], cwd=folder, env=ENV, capture_output=True, errors="replace")


def report(*words: str | Path) -> Any:
    return json.loads(python("-m", "migrate", *words, "--format", "json").stdout)


def copy(source: Path, target: Path) -> Path:
    return shutil.copytree(source, target, ignore=shutil.ignore_patterns("reference", "expected.txt", "case.json"))


def era(facts: dict[str, Any]) -> list[str]:
    return ["--from", facts["from"], "--from-python", facts["python"]]


def port(case: Path, options: list[str], scratch: Path) -> str:
    folder = copy(case, scratch / "project")
    listed = any(each["status"] == "todo" for each in report("apply", folder, *options)["findings"])
    ran = python("main.py", folder=folder)
    if (
        ran.returncode
        or "Warning: " in ran.stderr
        or not prints_the_same(ran.stdout, (case / "expected.txt").read_text())
    ):
        return "wrong, with a to-do" if listed else "wrong, with no to-do"
    return "right, with a needless to-do" if listed else "right"


def verdict(before: Path, after: Path, planted: dict[str, str], options: list[str], scratch: Path) -> str:
    sides = copy(before, scratch / "before"), copy(after, scratch / "after")
    if planted.get("replace"):
        main = sides[1] / "main.py"
        main.write_text(main.read_text().replace(planted["replace"], planted["by"]))
    given = report("verify", *sides, *WATCHED, *options)["verification"]["verdict"]
    return "right" if given in (planted["verdict"], planted.get("or")) else f"wrongly {given}"


def cases() -> Iterator[tuple[Path, dict[str, Any]]]:
    return ((FOLDER / name, json.loads((FOLDER / name / "case.json").read_text())) for name in PROGRAMS)


def ports(args: argparse.Namespace) -> Iterator[Trial]:
    for case, facts in cases():
        yield case.name, partial(port, case, era(facts) * (not args.guess_era) + WATCHED * args.watched)


def verdicts(args: argparse.Namespace) -> Iterator[Trial]:
    real = ["--legacy-python", args.legacy_python] if args.legacy_python else []
    for case, facts in cases():
        if (case / "reference").exists():
            options = era(facts) + real
            yield f"{case.name}: ported", partial(verdict, case, case / "reference", {"verdict": "equivalent"}, options)
            if facts["unmigrated"] in ("wrong", "crash"):
                yield f"{case.name}: untouched", partial(verdict, case, case, {"verdict": "differs"}, options)
    for path in sorted(FOLDER.parent.glob("ports/*/ports.json")):
        facts, home = json.loads(path.read_text()), path.parent
        for each in facts["ports"]:
            trial = partial(verdict, home / "before", home / "after", each, era(facts) + real)
            yield f"{home.name}: {each['name']}", trial


def outcome(trial: Trial) -> str:
    name, attempt = trial
    with tempfile.TemporaryDirectory() as scratch:
        found = attempt(Path(scratch))
    if found != "right":
        print(f"{name}: {found}", file=sys.stderr)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    suites = {"ports": ports, "verdicts": verdicts}
    parser.add_argument("suite", choices=suites)
    parser.add_argument("--guess-era", action="store_true", help="pass no --from")
    parser.add_argument("--watched", action="store_true", help="pass --run")
    parser.add_argument("--legacy-python", metavar="PYTHON", help="a real old interpreter; pair it with --only")
    parser.add_argument("--only", default="", metavar="REGEX")
    args = parser.parse_args()
    trials = [trial for trial in suites[args.suite](args) if re.search(args.only, trial[0])]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for found, count in Counter(pool.map(outcome, trials)).most_common():
            print(f"{count} of {len(trials)} {found}")


if __name__ == "__main__":
    main()
