"""Take the snapshots of a package's releases, and keep them, so that a new release costs only its own."""

import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from importlib import metadata
from pathlib import Path

from tools.interfaces import Snapshot, live, source, wheels

SETTINGS = tomllib.loads(Path(__file__).with_name("packages.toml").read_text())
_NEVER_READ = r"(^|\.)(tests?|conftest|setup\w*\.py|__main__|_vendor|testing\._\w+|_test\w+s)\b|\.setup$"
_FIRST_DAY = "2016-09"
_LISTING = """
import os, pkgutil, sys
home = os.path.dirname(os.__file__)
print(" ".join(sys.builtin_module_names + tuple(it[1] for it in pkgutil.iter_modules([home, home + "/lib-dynload"]))))
"""


def numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version.partition("+")[0])[:3]))


@dataclass
class Package:
    name: str
    modules: tuple[str, ...] = ()
    since: str = "0"
    skip: str = "$^"
    imported: bool = False
    needs: tuple[str, ...] = ()
    lazy: tuple[str, ...] = ()
    digits: int = 2
    step: int = 1

    def __post_init__(self) -> None:
        self.modules = tuple(self.modules) or (self.name.replace("-", "_"),)
        self.skip = f"{_NEVER_READ}|{self.skip}"


@dataclass
class Recorder:
    package: Package
    index: str
    pythons: dict[tuple[int, ...], str]
    cache: Path

    def __post_init__(self) -> None:
        self.asked: dict[str, set[str]] = {}
        """Each name of the releases so far. A module may serve one that it does not list."""

    def releases(self) -> Iterator[tuple[str, Snapshot]]:
        """Oldest first. The last is the installed one, or else the newest."""
        for version, take in self._of_python() if self.package.name == "python" else self._on_index():
            snapshot = self._kept(version, take)
            for path, thing in snapshot.items():
                if thing["kind"] == "module":
                    self.asked.setdefault(path, set()).update(thing.get("members", ()))
            yield version, snapshot

    def installed(self) -> str | None:
        found = next(iter(metadata.distributions(name=self.package.name)), None)
        return found and found.version.partition("+")[0]

    def confirmed(self) -> Snapshot:
        """The installed release, imported, and asked for every name of the older ones."""
        return self._kept(f"{self.installed()}-installed", partial(self._import, sys.executable))

    def _kept(self, label: str, take: Callable[[], Snapshot]) -> Snapshot:
        path = self.cache / f"{self.package.name}-{label}.json.gz"
        if not path.exists():
            print(self.package.name, label, file=sys.stderr, flush=True)
            path.write_bytes(gzip.compress(json.dumps(take()).encode(), 1))
        return json.loads(gzip.decompress(path.read_bytes()))

    def _of_python(self) -> Iterator[tuple[str, Callable[[], Snapshot]]]:
        for version, python in sorted(self.pythons.items()):
            names = subprocess.check_output([python, "-S", "-c", _LISTING], text=True).split()
            self.package.modules = tuple(name for name in names if name[0] != "_" and name.isidentifier())
            yield ".".join(map(str, version)), partial(self._import, python, "-S")

    def _on_index(self) -> Iterator[tuple[str, Callable[[], Snapshot]]]:
        package, files = self.package, wheels.files(self.index, self.package.name)
        today = self.installed() or max((file.version for file in files), key=numbers)
        series: dict[tuple[int, ...], wheels.File] = {}
        for file in sorted(files, key=lambda file: (numbers(file.version), ".whl" not in file.name, file.size)):
            usable = self._python_for(file) or not package.imported
            if usable and file.uploaded >= _FIRST_DAY and numbers(package.since) <= numbers(file.version):
                series.setdefault(numbers(file.version)[: package.digits], file)
        older = [file for key, file in series.items() if key < numbers(today)[: package.digits]]
        for file in older[:: package.step]:
            yield file.version, partial(self._install if package.imported else self._read, file)
        last = [file for file in files if numbers(file.version) == numbers(today)]
        yield today, partial(self._read, min(last, key=lambda file: (".whl" not in file.name, file.size)))

    def _read(self, file: wheels.File) -> Snapshot:
        def wanted(path: str) -> bool:
            return not re.search(self.package.skip, path.partition(".")[0].replace("/", ".").removesuffix(".__init__"))

        return source.snapshot(wheels.sources(file, self.package.modules, wanted))

    def _python_for(self, file: wheels.File) -> str | None:
        tag = re.search(r"-cp(3)(\d+)-cp\d+m?-manylinux.*x86_64", file.name)
        return self.pythons.get((3, int(tag[2]))) if tag else None

    def _install(self, file: wheels.File) -> Snapshot:
        python, day = self._python_for(file) or "", date.fromisoformat(file.uploaded[:10]) + timedelta(days=60)
        with tempfile.TemporaryDirectory() as folder:
            install = [sys.executable, "-m", "uv", "pip", "install", "-q", "--python", python, "--target", folder]
            install += ["--index-url", self.index, "--exclude-newer", str(day), "--only-binary", ":all:"]
            if self.package.needs:
                subprocess.run([*install, "--cache-dir", self.cache / "uv", *self.package.needs], check=True)
            wheels.unpack(file, folder)
            return self._import(python, PYTHONPATH=folder)

    def _import(self, python: str, *options: str, **variables: str) -> Snapshot:
        asked = {path: sorted(names) for path, names in self.asked.items()}
        request = {"modules": self.package.modules, "skipped": self.package.skip, "lazy": self.package.lazy}
        variables = {**os.environ, "MPLBACKEND": "Agg", "OMP_NUM_THREADS": "1", **variables}
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "request").write_text(json.dumps(request | {"asked": asked}))
            command = [python, *options, live.__file__, "request", "answer"]
            subprocess.run(
                command, cwd=folder, env=variables, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
            )
            return json.loads(Path(folder, "answer").read_text())
