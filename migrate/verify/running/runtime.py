"""Run a tree once, in a fresh scratch copy, with the probe in every Python process.

with open_bench(request, progress) as bench:
    run = bench.run(bench.original(), "python main.py", probe={"record": False, "watch": True})
    ...  # read run.out before the bench closes
"""

import contextlib
import itertools
import json
import os
import shlex
import shutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from migrate.environments.interpreter import Python, legacy_interpreter, port_interpreter
from migrate.progress import Progress
from migrate.project.tree import Tree
from migrate.stopping import temporary_folder
from migrate.verify.request import Request
from migrate.verify.running.era_settings import era_settings
from migrate.verify.running.forking.importers import CALLER, IMPORTERS, can_fork
from migrate.verify.running.forking.program import AFRESH, PROBE_PACKAGE
from migrate.verify.running.forking.sources import mention_torch, show_hashes
from migrate.verify.running.library_watches import library_watches
from migrate.verify.running.links import Stamp
from migrate.verify.running.process import DEFAULT_TIMEOUT, Exit, Limits, default_memory, run_shell
from migrate.verify.running.scratch import Scratch, make_scratch, walk_files
from migrate.verify.verification import Reference

OWN_PYTEST_VARIABLES = ("PYTEST_CURRENT_TEST", "PYTEST_XDIST", "PYTEST_VERSION")
PYTHON_NAMES = ["python", "python2", "python2.7", "python3", *(f"python3.{minor}" for minor in range(4, 16))]


@dataclass(frozen=True)
class Side:
    """A tree made ready to run, any number of times."""

    template: Scratch
    interpreter: Python
    legacy: bool = False
    """Whether this is the original."""
    emulated: bool = False
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Execution:
    exit: Exit
    root: Path
    """The scratch copy as the command left it."""
    out: Path
    """The probe's output folder."""
    written: tuple[str, ...]
    """The files under `root` that the command made or changed."""

    @property
    def stopped(self) -> bool:
        """Whether the probe ended the run because it had made the steps asked for."""
        return (self.out / "stopped").exists()


@contextlib.contextmanager
def open_bench(request: Request, progress: Progress) -> Iterator["Bench"]:
    with temporary_folder() as home, IMPORTERS.kept():
        yield Bench(home, request, progress)


class Bench:
    """The temporary folder of one verification. `run` may be called from several threads."""

    def __init__(self, home: Path, request: Request, progress: Progress) -> None:
        self.home, self.request, self.progress = home, request, progress
        self.python = port_interpreter(request.options)
        self.legacy_python = legacy_interpreter(request.options, request.era, request.original, progress)
        self.reference: Reference = "real" if self.legacy_python else "emulated"
        self.limits = Limits(request.options.timeout or DEFAULT_TIMEOUT, request.options.memory or default_memory())
        self.learnt: dict[str, Any] = {"simulate_device": request.options.device == "simulated"}
        """Settings of the probe for every later run."""
        self.linked: dict[str, Stamp] = {}
        """The user's files that any copy links to."""
        self._forking, self._uses_torch, self._hashes_show = True, False, True
        self._numbers = itertools.count()
        self._boot = self.folder("boot")
        (self._boot / PROBE_PACKAGE).symlink_to(Path(__file__).parent.with_name("probe"))
        (self._boot / "sitecustomize.py").write_text(f"from {PROBE_PACKAGE} import boot\nboot.start()\n")

    def folder(self, name: str) -> Path:
        """A new, empty folder."""
        path = self.home / f"{name}-{next(self._numbers):04}"
        path.mkdir()
        return path

    def copy(self, tree: Tree) -> Scratch:
        """Both sides get one folder name, as programs print it and import by it."""
        scratch = make_scratch(tree, self.folder("tree"), self.progress, self.request.original.root.resolve().name)
        self.linked = scratch.linked | self.linked
        self._uses_torch = self._uses_torch or mention_torch(walk_files(scratch.root))
        return scratch

    def original(self) -> Side:
        """The reference: on the real old interpreter, or else instrumented for the era layer."""
        scratch = self.copy(self.request.original)
        if self.legacy_python:
            return Side(scratch, self.legacy_python, legacy=True)
        from migrate.verify.instrument import instrument_tree

        self.learnt["libraries"] = library_watches(scratch.root, self.request.era)
        notes = instrument_tree(scratch.root, self.request.era)
        return Side(scratch, self.python, legacy=True, emulated=True, notes=tuple(notes))

    def port(self, tree: Tree | None = None) -> Side:
        scratch = self.copy(tree or self.request.port)
        if tree is None:
            self._hashes_show = show_hashes(walk_files(scratch.root))
        return Side(scratch, self.python)

    def run(
        self,
        side: Side,
        command: str,
        *,
        seed: int = 0,
        probe: Mapping[str, Any] | None = None,
        env: Mapping[str, str] | None = None,
        limits: Limits | None = None,
        cancelled: Callable[[], bool] = lambda: False,
        fresh: bool = False,
    ) -> Execution:
        """`probe` adds to the probe's settings or overrides them: see probe/settings.py.

        Python is forked from an importer where that is safe, unless the run must be `fresh`.
        """
        home = self.folder("run")
        for name in ("out", "bin", "copy", "tmp"):
            (home / name).mkdir()
        scratch = side.template.clone(home / "copy")
        settings = {**self._settings(side, scratch.root, home / "out", seed), **self.learnt, **(probe or {})}
        (home / "probe.json").write_text(json.dumps(settings))
        variables = {**self._environment(home, side, seed), **(env or {})}
        importer = IMPORTERS.get(side.interpreter.path, variables) if self.forks(side) and not fresh else None
        self._write_shims(home / "bin", side.interpreter, home / "door" if importer else None)
        before = scratch.files()
        afresh = home / "out" / AFRESH
        ending = run_shell(
            command,
            scratch.root,
            variables,
            limits or self.limits,
            mounts=scratch.mounts(),
            hidden=scratch.hidden(),
            protected=scratch.linked,
            cancelled=lambda: (home / "out/stopped").exists() or afresh.exists() or cancelled(),
            importer=importer,
            door=str(home / "door"),
        )
        if afresh.exists():
            if self._forking:
                self._forking = False
                self.progress(f"Starting Python afresh for each run, since {afresh.read_text()}")
            shutil.rmtree(home, ignore_errors=True)
            return self.run(side, command, seed=seed, probe=probe, env=env, limits=limits, cancelled=cancelled)
        written = tuple(path for path, facts in scratch.files().items() if before.get(path) != facts)
        return Execution(ending, scratch.root, home / "out", written)

    def forks(self, side: Side) -> bool:
        return self._forking and self._uses_torch and can_fork(side.interpreter.version)

    def prepare(self, side: Side, seed: int) -> None:
        """Begin the import that a later run will need."""
        if self.forks(side):
            IMPORTERS.get(side.interpreter.path, self._environment(self.home, side, seed))

    def discard(self, run: Execution) -> None:
        """Free a run's disk space before the bench closes."""
        shutil.rmtree(run.out.parent, ignore_errors=True)

    def _settings(self, side: Side, root: Path, out: Path, seed: int) -> dict[str, Any]:
        request = self.request
        return {
            "root": str(root),
            "out": str(out),
            "user_roots": [str(tree.root.resolve()) for tree in (request.original, request.port)],
            "linked": bool(side.template.linked),
            "seed": seed,
            "steps": request.options.steps,
            "legacy": side.legacy,
            "emulated": side.emulated,
            "era": era_settings(request.era),
            "sort_sets": bool(self.legacy_python and self.legacy_python.version != self.python.version),
            "order_ties": bool(self.legacy_python),
        }

    def _write_shims(self, folder: Path, interpreter: Python, door: Path | None) -> None:
        """The shims put the probe back on a PYTHONPATH that the command has replaced."""
        caller = ["-I", "-S", str(CALLER), str(door)] if door else []
        boot, python = shlex.quote(str(self._boot)), shlex.join([interpreter.path, *caller])
        start = f'#!/bin/sh\nexport PYTHONPATH={boot}"${{PYTHONPATH:+:$PYTHONPATH}}"\nexec {python}'
        scripts = dict.fromkeys(PYTHON_NAMES, "") | dict.fromkeys(["pytest", "py.test"], " -m pytest")
        for name, words in scripts.items():
            (folder / name).write_text(f'{start}{words} "$@"\n')
            (folder / name).chmod(0o755)

    def _environment(self, home: Path, side: Side, seed: int) -> dict[str, str]:
        env = {name: value for name, value in os.environ.items() if not name.startswith(OWN_PYTEST_VARIABLES)}
        programs = [str(home / "bin"), os.path.dirname(side.interpreter.path), env.get("PATH", os.defpath)]
        # Two sides run at once, and releases choose different numbers by themselves.
        threads = env.get("OMP_NUM_THREADS") or str(max(1, (os.cpu_count() or 1) // 2))
        return env | {
            "PATH": os.pathsep.join(programs),
            "PYTHONPATH": os.pathsep.join(filter(None, [str(self._boot), env.get("PYTHONPATH")])),
            "PYTHONDONTWRITEBYTECODE": "1",
            # A fork keeps its hash seed, so each one costs an import.
            "PYTHONHASHSEED": str(seed if self._hashes_show else 0),
            "PYTHONIOENCODING": "utf-8",
            "PYTHONUNBUFFERED": "1",
            "MPLBACKEND": "Agg",
            **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), threads),
            "TMPDIR": str(home / "tmp"),
            "TORCH_MIGRATE_PROBE": str(home / "probe.json"),
        }
