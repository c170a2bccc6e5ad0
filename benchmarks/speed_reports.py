"""What `verify` reports for two whole programs.

    python benchmarks/speed_reports.py loading --legacy-python PYTHON    is the change since then put on ToTensor?
    python benchmarks/speed_reports.py attention                         does `--select speed` gain 1.3 times, verified?

PYTHON has torch 1.0 and torchvision 0.2.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from migrate.report import terminal
from migrate.report.progress import showing_progress
from migrate.run.two_trees import compare
from migrate.verify.speed.figures import Speed

TARGET = 1.3


def verified_speed(name: str, given: dict[str, str], same_code: bool) -> Speed | None:
    with tempfile.TemporaryDirectory() as home, showing_progress() as progress:
        root = Path(home).resolve()
        shutil.copy(Path(__file__).parent / "programs" / f"{name}.py", root / "main.py")
        result = compare(root, root if same_code else None, None, {"run": "python main.py", **given}, progress)
    terminal.show(result)
    for item in result.having("fixed"):
        print(f"{item.rule}: {item.message}")
    found = result.verification
    return found.speed if found and found.verdict == "equivalent" and isinstance(found.speed, Speed) else None


def loading(legacy_python: str) -> bool:
    speed = verified_speed("loading", {"from_torch": "1.0", "legacy_python": legacy_python}, same_code=True)
    if not speed or not speed.lines:
        return False
    first = speed.lines[0]
    print(f"moved most: {first.inside}, {first.original / first.port:.1f} times as fast now")
    return speed.changed_most == "data" and first.inside == "ToTensor"


def attention() -> bool:
    given = {"from_torch": "2.0", "select": "speed", "legacy_python": sys.executable}
    speed = verified_speed("attention", given, same_code=False)
    return bool(speed and speed.overall.verdict == "faster" and speed.overall.ratio >= TARGET)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", choices=["loading", "attention"])
    parser.add_argument("--legacy-python")
    arguments = parser.parse_args()
    if arguments.program == "loading" and not arguments.legacy_python:
        parser.error("loading needs --legacy-python")
    met = loading(arguments.legacy_python) if arguments.program == "loading" else attention()
    print("target met" if met else "target missed")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
