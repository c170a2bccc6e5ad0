"""Run the original once under the era layer, and see what its expressions evaluate to."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fixers.analysis.observation import Observation, Observations
from fixers.releases.era import Era
from fixers.syntax.base import Span
from migrate.errors import UsageError
from migrate.progress import Progress
from migrate.project.settings import Options
from migrate.project.tree import Tree
from migrate.verify.instrument import instrument_tree
from migrate.verify.request import Request
from migrate.verify.running.runtime import Side, open_bench
from migrate.verify.running.substitutes import show_neighbours_if_needed, simulate_if_needed

Shape = tuple[int | None, ...]


def watch(
    original: Tree, era: Era, options: Options, sites: Mapping[str, Collection[Span]], progress: Progress
) -> Observations:
    """If the run fails, or runs into a limit, this is what was seen until then."""
    if not options.run:
        raise UsageError("watching the original needs a command: give --run")
    places = [(path, span) for path, spans in sites.items() for span in spans]
    numbers: dict[str, dict[Span, int]] = defaultdict(dict)
    for number, (path, span) in enumerate(places):
        numbers[path][span] = number
    request = Request(original, original, era, replace(options, legacy_python=None, legacy_env=False))
    with open_bench(request, progress) as bench:
        progress("Watching the original")
        scratch = bench.copy(original)
        instrument_tree(scratch.root, era, numbers)
        side = Side(scratch, bench.python, legacy=True, emulated=True)
        # It is the recorder that counts steps.
        probe = {"watch": True, "record": options.steps is not None}
        run = bench.run(side, options.run, probe=probe)
        while show_neighbours_if_needed(bench, run) or simulate_if_needed(bench, run):
            run = bench.run(side, options.run, probe=probe)
        if not (run.exit.ok or run.stopped):
            progress(f"The original {run.exit.describe()}; using what was seen until then")
        return read_observations(run.out / "watched", places)


def read_observations(report: Path, places: Sequence[tuple[str, Span]]) -> Observations:
    """Values that differ only in their sizes become one observation, whichever process saw them."""
    shapes: dict[tuple[int, Observation, int | None], Shape | None] = {}
    for site, facts in _lines(report):
        shape = tuple(facts.pop("shape")) if "shape" in facts else None
        alike = Observation(**{**facts, "classes": tuple(facts.get("classes", ()))})
        key = site, alike, None if shape is None else len(shape)
        known = shapes.setdefault(key, shape)
        if shape and known:
            shapes[key] = tuple(size if size == other else None for size, other in zip(shape, known))
    found: dict[str, dict[Span, frozenset[Observation]]] = {}
    for (site, alike, _), shape in shapes.items():
        path, span = places[site]
        in_file = found.setdefault(path, {})
        in_file[span] = in_file.get(span, frozenset()) | {alike._replace(shape=shape)}
    return found


def _lines(report: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """A process that was killed may have left half a line."""
    for line in report.read_text().splitlines() if report.exists() else ():
        try:
            yield json.loads(line)
        except json.JSONDecodeError:
            continue
