"""Compare the files that the probe did not see being saved, and output that bypassed Python's own stream."""

import filecmp
import re
from collections import Counter, defaultdict
from pathlib import Path

from migrate.verify.compare.findings import OrderedDifference, Tally
from migrate.verify.compare.text import compare_lines
from migrate.verify.running.trace import Event, Trace
from migrate.verify.verification import Difference

BIGGEST_TEXT = 32 << 20
BY_PRODUCTS = re.compile(r"\.py[co]$|tfevents|(^|/)\.(coverage|cache/|hypothesis/)|\.lock$|junit|\.prof$")


def file_key(path: str | None) -> str:
    """Names often hold a time or a loss."""
    return "" if path is None or path.startswith("..") else re.sub(r"\d+", "0", path)


def compare_files(tally: Tally, original: Trace, port: Trace, twin: Trace | None, exact: bool) -> None:
    """`exact` says that both ran on one interpreter and every tensor had the same bits, so that any file should."""
    recorded = {event["path"] for trace in (original, port) for event in trace.events("saved")}
    ours, theirs, twins = (_written(trace, recorded) if trace else {} for trace in (original, port, twin))
    for key in sorted(ours.keys() | theirs.keys()):
        pair = ours.get(key, []), theirs.get(key, [])
        if twin and len(twins.get(key, [])) != len(pair[0]):
            tally.notes.append("Files whose names vary from run to run were not compared.")
        elif len(pair[0]) != len(pair[1]):
            if not (twin and not pair[0] and twins.keys() != ours.keys()):
                side, run, paths = (
                    ("original", original, pair[0]) if len(pair[0]) > len(pair[1]) else ("port", port, pair[1])
                )
                name = paths[-1].relative_to(run.run.root).as_posix()
                _differs(tally, port, name, f"only the {side} writes {name}")
        else:
            for index, paths in enumerate(zip(*pair)):  # type: ignore[assignment]
                _compare_file(tally, port, [*paths, *twins.get(key, [])[index : index + 1]], exact)


def _written(trace: Trace, recorded: set[str]) -> dict[str, list[Path]]:
    own = recorded | {event["path"] for event in trace.events("saved")}
    files = defaultdict(list)
    for path in trace.run.written:
        if path not in own and not BY_PRODUCTS.search(path):
            files[file_key(path)].append(trace.run.root / path)
    return files


def _compare_file(tally: Tally, port: Trace, paths: list[Path], exact: bool) -> None:
    """`paths` has the original's, the port's and perhaps the twin's."""
    name = paths[1].relative_to(port.run.root).as_posix()
    if filecmp.cmp(paths[0], paths[1], shallow=False):
        tally.agreed += paths[0].stat().st_size > 0
        return
    texts = [_read_text(path) for path in paths]
    if None not in texts:
        sides = [_lines(text or "", port.length) for text in [*texts, ""][:3]]
        compare_lines(tally, sides, True, f"writes to {name}", "file")
    elif exact and all(filecmp.cmp(paths[0], path, shallow=False) for path in paths[2:]):
        _differs(tally, port, name, f"the port writes other bytes to {name}")
    else:
        tally.notes.append(f"{name} has other bytes in the port, in a format that cannot be compared within rounding.")


def _differs(tally: Tally, port: Trace, name: str, message: str) -> None:
    tally.findings.append(OrderedDifference(Difference("file", message, tensor=name), port.length, 1.0))


def _read_text(path: Path) -> str | None:
    if path.stat().st_size > BIGGEST_TEXT or path.suffix in (".svg", ".eps", ".pdf"):
        return None
    data = path.read_bytes()
    return None if b"\0" in data else data.decode(errors="replace")


def _lines(text: str, order: int) -> list[Event]:
    return [{"text": line, "order": order} for line in text.splitlines()]


def compare_raw_output(tally: Tally, original: Trace, port: Trace, twin: Trace | None, complete: bool) -> None:
    sides = [_unrecorded_lines(trace, port.length) if trace else [] for trace in (original, port, twin)]
    compare_lines(tally, sides, complete)


def _unrecorded_lines(trace: Trace, order: int) -> list[Event]:
    """What shell commands, C code or a replaced `sys.stdout` printed."""
    recorded = Counter(line for event in trace.events("print") for line in event["raw"].splitlines())
    if trace.interwoven:
        return []
    lines = []
    for line in _lines(trace.run.exit.stdout, order):
        recorded[line["text"]] -= 1
        if recorded[line["text"]] < 0:
            lines.append(line)
    return lines
