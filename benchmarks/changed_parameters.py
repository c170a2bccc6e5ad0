"""How many calls whose parameters changed run after `apply`, given the old pin?

    python benchmarks/changed_parameters.py [--sample N] [--show]

The calls are made from the recorded signatures: each optional parameter by keyword, and each run of them by position,
with its old default, and a switch also with its other value. A call counts if the installed release refuses it with a
TypeError and runs it without those arguments. Functions that need data which the table below lacks are left out.
"""

import argparse
import contextlib
import io
import json
import os
import pkgutil
import random
import re
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fixers.releases.calendar import show_release
from fixers.releases.interfaces import Interfaces, Timeline
from fixers.releases.interfaces.signatures import NOT_LITERAL, Signature

OWNERS = {
    "numpy": "numpy numpy.linalg numpy.ma numpy.fft numpy.testing",
    "scipy": "scipy.stats scipy.signal scipy.linalg scipy.sparse.linalg scipy.optimize scipy.integrate scipy.ndimage "
    "scipy.special scipy.spatial.distance scipy.interpolate",
    "pandas": "pandas pandas.DataFrame pandas.Series",
    "scikit-learn": "sklearn.cluster sklearn.decomposition sklearn.ensemble sklearn.linear_model sklearn.manifold "
    "sklearn.metrics sklearn.model_selection sklearn.neighbors sklearn.preprocessing sklearn.svm sklearn.tree",
    "matplotlib": "matplotlib.pyplot matplotlib.colors matplotlib.patches "
    "matplotlib.axes.Axes matplotlib.figure.Figure",
}
INSTANCES = {
    "pandas.DataFrame": "pandas.DataFrame({'a': [1.0, 2.0, 4.0], 'b': [3.0, 1.0, 2.0]})",
    "pandas.Series": "pandas.Series([1.0, 2.0, 4.0])",
    "matplotlib.axes.Axes": "matplotlib.pyplot.figure(1, clear=True).add_subplot()",
    "matplotlib.figure.Figure": "matplotlib.pyplot.figure(1, clear=True)",
}
DATA = {
    "numpy.eye(3) + 1": "A M X Y a matrix input m",
    "numpy.array([1.0, 2.0, 4.0])": "b x y u v data values ary arr x1 x2 actual desired height",
    "[0, 1, 1]": "y_true y_pred y_score labels_true labels_pred y1 y2 y_prob probas_pred",
    "2": "n N k q window num numtaps n_clusters width radius newshape periods other value",
    "(0, 0)": "xy center",
    "'a'": "by keys s text label column",
    "abs": "func f fun",
    "io.StringIO('a,b\\n1,2')": "filepath_or_buffer",
}
VALUES = {name: text for text, names in DATA.items() for name in names.split()}
WAITS_OR_LEAVES = re.compile(r"clipboard|gbq|sql|html|^show|ginput|waitfor|pause|^test|^ion|switch|xkcd|^save|^rc")


class Case(NamedTuple):
    pin: str
    program: str


def failure(program: str) -> Exception | None:
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        try:
            exec(program, {})
        except Exception as error:
            return error
    return None


def arguments(old: Signature) -> Iterator[list[str]]:
    """The plain call first."""
    values = {name: VALUES[name] if default is None else default for name, default in old.defaults.items()}
    plain = [values[name] if name in old.positional else f"{name}={values[name]}" for name in old.required]
    yield plain
    yield [f"{name}={values[name]}" for name in old.required]
    for name in (name for name in old.defaults if name not in old.required and values[name] != NOT_LITERAL):
        other = {"True": ["False"], "False": ["True"]}.get(values[name], [])
        yield from ([*plain, f"{name}={value}"] for value in (values[name], *other))
        if name in old.positional:
            run = [values[each] for each in old.positional[: old.positional.index(name) + 1]]
            yield from [run] * (NOT_LITERAL not in run)


def candidates(package: str) -> Iterator[tuple[Case, str]]:
    """Each with the plain form of its call."""
    for owner in OWNERS[package].split():
        module = owner.rpartition(".")[0] if owner in INSTANCES else owner
        head = f"import io, numpy, {module}{', matplotlib.pyplot' * (package == 'matplotlib')}\n"
        head += f"it = {INSTANCES[owner]}\nit" if owner in INSTANCES else owner
        for name, entry in changed(owner):
            for index, old in list(entry.signatures.items())[:-1]:
                if VALUES.keys() >= set(old.required):
                    plain, *calls = (f"{head}.{name}({', '.join(each)})\n" for each in arguments(old))
                    pin = f"{package}=={show_release(entry.release(index))}"
                    yield from ((Case(pin, call), plain) for call in calls)


def changed(owner: str) -> Iterator[tuple[str, Timeline]]:
    interfaces = Interfaces()
    for name in dir(pkgutil.resolve_name(owner)):
        entry = interfaces.entry(f"{owner}.{name}")
        if entry and entry.signatures and name[0] != "_" and not WAITS_OR_LEAVES.search(name):
            yield name, entry


def chosen(package: str, wanted: int) -> list[Case]:
    pool, found = list(candidates(package)), {}
    random.Random(0).shuffle(pool)
    for case, plain in pool:
        if len(found) < wanted and isinstance(failure(case.program), TypeError) and not failure(plain):
            found.setdefault(case.program, case)
    return list(found.values())


def outcomes(cases: list[Case], root: Path) -> Iterator[tuple[str, str]]:
    for number, case in enumerate(cases):
        (folder := root / str(number)).mkdir(parents=True)
        (folder / "requirements.txt").write_text(case.pin)
        (folder / "main.py").write_text(case.program)
    command = [sys.executable, "-m", "migrate", "apply", root, "--format", "json", "--from-python", "3.7"]
    findings = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)["findings"]
    flagged = {finding["path"] for finding in findings if finding["status"] == "todo"}
    for number, case in enumerate(cases):
        error = failure(port := (root / str(number) / "main.py").read_text())
        outcome = "runs" if not error else "to-do" if f"{number}/main.py" in flagged else "missed"
        yield outcome, f"{case.pin} {port.splitlines()[-1]}: {error}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("packages", nargs="*", default=list(OWNERS))
    parser.add_argument("--sample", type=int, default=100, help="calls for each package")
    parser.add_argument("--show", action="store_true", help="list the calls that do not run")
    options = parser.parse_args()
    os.environ["MPLBACKEND"] = "Agg"
    print("| Package | Calls | Run | To-do | Missed |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for package in options.packages:
            found = list(outcomes(chosen(package, options.sample), Path(folder, package)))
            counts = Counter(outcome for outcome, _ in found)
            print(f"| {package} | {len(found)} | {counts['runs']} | {counts['to-do']} | {counts['missed']} |")
            for outcome, shown in sorted(found) if options.show else ():
                if outcome != "runs":
                    print(f"  {outcome}: {shown}"[:200], file=sys.stderr)


if __name__ == "__main__":
    main()
