"""Run each rule's `before.py` on the real release that its first line names. Its asserts claim what that release gave.

    python benchmarks/fixtures_on_releases.py INTERPRETER... [--only REGEX]

A fixture runs on the first interpreter that has its torch and its major version of Python. A failure is listed, and
then set aside if the fixture needs a GPU, a package or another Python, if it asserts nothing, or if a comment says that
it "fails on its own release too". The status is 1 if any other fails.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

FIXTURES = Path(__file__).parent.parent / "tests" / "fixtures" / "rules"
FAILS_THERE = "fails on its own release too"

# Any Python from 2.7 runs this. Torch is loaded once, and each fixture gets a fork.
_RUNNER = """
import json, os, runpy, signal, sys, traceback, warnings
import torch
warnings.simplefilter('ignore')
torch.set_num_threads(1)
for folder in map(str, json.loads(sys.stdin.readline())):
    if os.fork() == 0:
        os.chdir(folder)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        signal.alarm(120)
        sys.path[0], sys.argv = folder, ['main.py']
        try:
            runpy.run_path('main.py', run_name='__main__')
            outcome = ''
        except BaseException as error:
            lines = [line for path, line, _, _ in traceback.extract_tb(sys.exc_info()[2]) if path == 'main.py']
            outcome = 'line %s: %s: %s' % ((lines or ['?'])[-1], type(error).__name__, error)
            stated = open('main.py').readline().partition('python ')[2].strip()
            if stated not in ('', '%d.%d' % sys.version_info[:2]) and isinstance(error, (SyntaxError, RuntimeError)):
                outcome = 'on another Python, ' + outcome
        with open(os.path.join(folder, 'outcome'), 'w') as stream:
            stream.write(outcome)
        os._exit(0)
    os.wait()
"""
_ASK = "import sys, torch; print('%s/%d' % ('.'.join(torch.__version__.split('.')[:2]), sys.version_info[0]))"


def era_of(fixture: Path) -> str:
    """As in `1.4/3`."""
    torch, python = re.findall(r"^# torch ([\d.]+)(?:, python (\d))?", fixture.read_text("utf-8"))[0]
    return f"{torch}/{python or 3}"


def outcomes(interpreter: str, fixtures: list[Path]) -> dict[Path, str]:
    """Of those that are for this interpreter. An empty one is a pass."""
    era = subprocess.check_output([interpreter, "-c", _ASK], text=True).strip()
    with tempfile.TemporaryDirectory() as home:
        folders = {fixture: Path(tempfile.mkdtemp(dir=home)) for fixture in fixtures if era_of(fixture) == era}
        for fixture, folder in folders.items():
            (folder / "main.py").write_bytes(fixture.read_bytes())
            (folder / "outcome").write_text("the process died")
        job = json.dumps([*map(str, folders.values())])
        subprocess.run([interpreter, "-c", _RUNNER], input=job, text=True, check=True, stderr=subprocess.DEVNULL)
        return {fixture: (folder / "outcome").read_text(errors="replace") for fixture, folder in folders.items()}


def judged(fixture: Path, outcome: str | None) -> str:
    text = fixture.read_text("utf-8")
    if outcome is None:
        return f"no interpreter for {era_of(fixture)}"
    if not outcome:
        return "passed"
    if re.search(r"NVIDIA|CUDA|cuda", outcome):
        return "needs a GPU"
    if re.search(r"No module named '?(?!torch\.|torchvision\.)\w+'?$", outcome):
        return "needs a package"
    if "assert" not in text:
        return "is no whole program"
    if outcome.startswith("on another Python"):
        return "needs its own Python"
    return "fails by design" if FAILS_THERE in text else "FAILED"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("interpreters", nargs="+")
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    fixtures = [path for path in sorted(FIXTURES.glob("*/*before.py")) if re.search(options.only, str(path))]
    found: dict[Path, str] = {}
    for interpreter in options.interpreters:
        found |= outcomes(interpreter, [fixture for fixture in fixtures if fixture not in found])
    verdicts = {fixture: judged(fixture, found.get(fixture)) for fixture in fixtures}
    for fixture in filter(found.get, fixtures):
        print(f"{verdicts[fixture]}: {fixture.relative_to(FIXTURES)}, {found[fixture].splitlines()[0][:150]}")
    print(", ".join(f"{verdict} {number}" for verdict, number in Counter(verdicts.values()).most_common()))
    return int("FAILED" in verdicts.values())


if __name__ == "__main__":
    sys.exit(main())
