"""Tables of one-line probes, each with what real releases gave.

To record a column of a table: python -m tests.support.era_tables TABLE COLUMN INTERPRETER
"""

import math
import re
import subprocess
import sys
import tempfile
from pathlib import Path

TABLES = Path(__file__).parents[1] / "fixtures" / "era"
UNKNOWN = "-"
"""The release refuses the probe, or was not measured."""

_NUMBER = re.compile(r"(?<![a-z\d])-?\d+\.?\d*(?:e[-+]?\d+)?")


def read_table(name):
    """The columns, as `torch/python`, and the rows."""
    header, *rows = (line.split("\t") for line in (TABLES / f"{name}.tsv").read_text().splitlines())
    return header[1:], rows


def program(name, probes, more=""):
    """A probe's lines are joined by ` ; `, or by `;;` where one needs indentation. The last gives the value."""
    prelude = "values-0.3.py" if name == "torch-0.3" else "values-1.x.py"
    text = (TABLES / "show.py").read_text() + (TABLES / prelude).read_text() + more
    for probe in probes:
        *lines, last = re.split(r" ; |;;", probe)
        body = "".join(f"    {line}\n" for line in [*lines, f"return {last}"])
        text += f"@probe\ndef _({', '.join(_names(prelude, probe))}):\n{body}"
    return text


def _names(prelude, probe):
    given = re.search(r"^# Fresh for each probe: (.*)", (TABLES / prelude).read_text(), re.MULTILINE)[1].split()
    return [name for name in given if re.search(rf"\b{name}\b", probe)]


def results(output):
    return [line.removeprefix("=> ") for line in output.splitlines() if line.startswith("=> ")]


def same_text(got, want, tolerance=2e-3):
    if _NUMBER.sub("#", got).split() != _NUMBER.sub("#", want).split():
        return False
    pairs = zip(_NUMBER.findall(got), _NUMBER.findall(want))
    return all(_same_number(first, second, tolerance) for first, second in pairs)


def _same_number(got, want, tolerance):
    if "." not in got + want and "e" not in got + want:
        return int(got) == int(want)
    decimals = 0 if "e" in want else len(want.partition(".")[2])
    step = 1.01 * 10.0**-decimals if decimals >= 3 else 0
    return math.isclose(float(got), float(want), rel_tol=tolerance, abs_tol=max(step, 1e-6))


def record(name, column, interpreter):
    columns, rows = read_table(name)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.py").write_text(program(name, [row[0] for row in rows]))
        output = subprocess.run([interpreter, "main.py"], cwd=folder, stdout=subprocess.PIPE, text=True, check=True)
    for row, value in zip(rows, results(output.stdout), strict=True):
        row[1 + columns.index(column)] = UNKNOWN if value.startswith("raises") else value
    (TABLES / f"{name}.tsv").write_text("".join("\t".join(row) + "\n" for row in [["probe", *columns], *rows]))


if __name__ == "__main__":
    record(*sys.argv[1:])
