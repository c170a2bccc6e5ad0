"""Turn a fork of the importer into the process that `python WORDS` would have been."""

import builtins
import contextlib
import ctypes
import functools
import gc
import importlib
import io
import os
import runpy
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Container
from importlib.machinery import BuiltinImporter, SourceFileLoader
from types import GeneratorType, ModuleType
from typing import Any

from .caller import target
from .hidden import Hidden
from .variables import HEAP

PROBE_PACKAGE = "_torch_migrate_probe"
AFRESH = "start-afresh"
"""A file in the probe's output folder, with the reason why the run must be repeated without a fork."""
_kept: list[object] = []


def become(request: dict[str, Any], hidden: Hidden) -> Callable[[], object]:
    """The function that runs the program."""
    os.setpgid(0, request["group"])
    for number in signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    _take_streams(request["streams"])
    os.chdir(request["cwd"])
    _take_environment(request["env"])
    _forget_the_importer()
    gc.freeze()
    _skip_destructors()
    words = target(request["words"]) or []
    sys.orig_argv = [sys.executable, *request["words"]]
    sys.argv = words[:1] + words[2:] if words[0] in ("-m", "-c") else words
    _kept.append(sys.modules["__main__"])
    main = sys.modules["__main__"] = sys.modules["__mp_main__"] = ModuleType("__main__")
    vars(main).update(__builtins__=builtins, __annotations__={}, __loader__=BuiltinImporter)
    _start_probe(hidden)
    if not os.environ.get("PYTHONSAFEPATH"):
        sys.path.insert(0, {"-m": os.getcwd(), "-c": ""}.get(words[0], os.path.dirname(os.path.realpath(words[0]))))
    hidden.check_path()
    return _entry(words, vars(main))


def before_the_end(preloaded: Container[str]) -> None:
    """Python ends by collecting all that is left, but the importer's objects are frozen, and so is all that they hold.

    Thawing them takes most of a second, so it is done only for an open file or a `__del__`. Otherwise it is enough that
    Python empties the program's modules, as it does with those that are still held.
    """
    if any(map(_has_work_at_its_end, gc.get_objects())):
        gc.unfreeze()
    else:
        _kept.extend(module for name, module in list(sys.modules.items()) if name not in preloaded)


def _has_work_at_its_end(value: Any) -> bool:
    if not hasattr(kind := type(value), "__del__") or kind is GeneratorType:
        return False
    with contextlib.suppress(Exception):
        return not issubclass(kind, io.IOBase) or (not value.closed and value.writable())
    return True


def _skip_destructors() -> None:
    """Torch's C++ spends a long time freeing memory at exit. Handlers that the program adds come before these two."""
    with contextlib.suppress(AttributeError):  # only glibc has `on_exit`, which passes the status
        libc = ctypes.CDLL(None)
        libc.on_exit(libc._exit, None)
        libc["__cxa_atexit"](libc.fflush, None, None)


def _take_streams(descriptors: list[int]) -> None:
    """The objects stay, as torch's loggers hold them. Set up anew, they find out what they are connected to."""
    streams: list[Any] = [sys.stdin, sys.stdout, sys.stderr]
    for number, (descriptor, stream) in enumerate(zip(descriptors, streams)):
        os.dup2(descriptor, number)
        os.close(descriptor)
        raw = io.FileIO(number, "w" if number else "r", closefd=False)
        raw.name = stream.name
        buffer = raw if number else io.BufferedReader(raw)
        stream.__init__(buffer, stream.encoding, stream.errors, "\n", False, stream.write_through)


def _take_environment(env: dict[str, str]) -> None:
    os.environ.clear()
    os.environ.update(env)
    for name in HEAP.keys() & env.keys():
        with contextlib.suppress(AttributeError, ValueError):  # only glibc has these
            ctypes.CDLL(None).mallopt(HEAP[name], int(env[name]))


def _forget_the_importer() -> None:
    """What modules noted as they were imported."""
    tempfile.tempdir = None
    importlib.invalidate_caches()
    if process := sys.modules.get("multiprocessing.process"):
        vars(process)["ORIGINAL_DIR"] = os.getcwd()
    if logging := sys.modules.get("logging"):
        vars(logging)["_startTime"] = time.time_ns() if isinstance(logging._startTime, int) else time.time()


def _start_probe(hidden: Hidden) -> None:
    """The first folder of PYTHONPATH holds the probe."""
    home, *folders = map(os.path.abspath, os.environ["PYTHONPATH"].split(os.pathsep))
    sys.path[:] = dict.fromkeys([home, *folders, *sys.path])
    boot = importlib.import_module(f"{PROBE_PACKAGE}.boot")
    sys.path.remove(home)

    def start_afresh(reason: str) -> None:
        with open(os.path.join(boot.SETTINGS["out"], AFRESH), "w") as stream:
            stream.write(reason)
        os.killpg(0, signal.SIGKILL)

    hidden.install(start_afresh, boot.hooks.imported)
    boot.log.at_exit(hidden.check_path)
    boot.install()


def _entry(words: list[str], scope: dict[str, Any]) -> Callable[[], object]:
    """None of these adds a frame of ours to a traceback."""
    if words[0] == "-m":
        return functools.partial(runpy._run_module_as_main, words[1])  # type: ignore[attr-defined]
    source: str | bytes = words[1] if words[0] == "-c" else b""
    name = "<string>"
    if words[0] != "-c":
        name = os.path.join(os.getcwd(), words[0])
        scope.update(__file__=name, __cached__=None, __loader__=SourceFileLoader("__main__", name))
        with open(name, "rb") as stream:
            source = stream.read()
    try:
        return functools.partial(exec, compile(source, name, "exec", dont_inherit=True), scope)
    except (SyntaxError, ValueError):  # Python words these in its own way
        os.execv(sys.executable, sys.orig_argv)
