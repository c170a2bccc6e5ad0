"""Works through the verifier's list of classes, each in a process of its own, so that torch is imported only once."""

from __future__ import absolute_import

import json
import os
import signal
import sys
import time
import traceback

import torch

from .. import substitutes
from ..settings import SETTINGS
from . import limits, trial
from .finding import find_recipe
from .subject import Subject

MYPY = False
if MYPY:
    from typing import Any, Callable

# Slow to import, and safe to fork after.
LIBRARIES = ("torch", "torchvision", "scipy", "sklearn", "pandas", "matplotlib", "PIL")
IMPORTED_BY_BACKWARD = "torch.fx.experimental.symbolic_shapes"


def main(harness):
    # type: (Any) -> None
    with open(os.path.splitext(harness.__file__)[0] + ".json") as stream:
        order = json.load(stream)
    torch.set_num_threads(1)
    for name in order["libraries"] + [IMPORTED_BY_BACKWARD]:
        if name.partition(".")[0] in LIBRARIES:
            try:
                __import__(name)
            except Exception:  # whichever class needs it says so
                continue
    worker = Worker(order, harness)
    worker.search() if order["task"] == "search" else worker.compare()


class Worker(object):
    def __init__(self, order, harness):
        # type: (dict[str, Any], Any) -> None
        self.order, self.harness = order, harness
        self.running = {}  # type: dict[int, tuple[dict[str, Any], float]]
        self.found = {}  # type: dict[str, dict[str, Any]]

    def search(self):
        # type: () -> None
        """Several at a time, but a class waits for those that may contain it."""
        waiting = list(self.order["jobs"])
        while waiting or self.running:
            depths = [job["depth"] for job, _ in self.running.values()]
            if waiting and len(depths) < self.order["workers"] and min(depths + [1 << 30]) >= waiting[0]["depth"]:
                job = waiting.pop(0)
                host = next((key for key in sorted(self.found) if _contains(self.found[key], job)), None)
                if host:
                    self._record(job, {"inside": host})
                elif job["nested_in"]:
                    self._record(job, {"reason": "it is defined inside " + job["nested_in"]})
                else:
                    self._start(job, self._search_one)
                continue
            job, ending = self._wait()
            outcome = {"reason": ending} if ending else self._read(job)
            if outcome.pop("needs_gpu", False) and self.order["may_simulate"] and not job["simulated"]:
                waiting.insert(0, dict(job, simulated=True))
            else:
                self._record(job, dict(outcome, simulated=job["simulated"]))

    def compare(self):
        # type: () -> None
        # The search has shown that the original keeps within the limit; a port that only just fails to is no fault.
        self.order["seconds"] *= 2
        for job in self.order["jobs"]:
            self._start(job, trial.run)
            ending = self._wait()[1]
            if ending:
                trial.report_death(job, ending)

    def _search_one(self, subject, seconds):
        # type: (Subject, float) -> None
        outcome = find_recipe(subject, seconds)
        with open(os.path.join(SETTINGS["out"], "{}.json".format(subject.job["number"])), "w") as stream:
            json.dump(outcome, stream)

    def _read(self, job):
        # type: (dict[str, Any]) -> dict[str, Any]
        path = os.path.join(SETTINGS["out"], "{}.json".format(job["number"]))
        if not os.path.exists(path):
            return {"reason": "it ended the process"}
        with open(path) as stream:
            outcome = json.load(stream)  # type: dict[str, Any]
        os.unlink(path)
        return outcome

    def _record(self, job, outcome):
        # type: (dict[str, Any], dict[str, Any]) -> None
        self.found[job["key"]] = outcome
        with open(os.path.join(SETTINGS["out"], "found.jsonl"), "a") as stream:
            stream.write(json.dumps([job["key"], outcome]) + "\n")

    def _start(self, job, work):
        # type: (dict[str, Any], Callable[[Subject, float], None]) -> None
        pid = os.fork()
        if pid:
            self.running[pid] = job, os.times()[4]
            return
        status = 1
        try:
            quiet = os.open(os.devnull, os.O_RDWR)
            os.dup2(quiet, 0)
            os.dup2(quiet, 1)
            # A GPU's driver reserves far more addresses than it uses.
            limits.confine(2 * self.order["seconds"], None if torch.cuda.is_available() else self.order["memory"])
            if job["simulated"]:
                substitutes.simulate_device()
            work(Subject(job, self.order["plans"], self.harness), self.order["seconds"])
            status = 0
        except BaseException:
            traceback.print_exc()
        finally:
            sys.stderr.flush()
            os._exit(status)

    def _wait(self):
        # type: () -> tuple[dict[str, Any], str]
        """The next job to end, and what ended it if that was not the end of its work."""
        while True:
            for pid, (job, started) in list(self.running.items()):
                ended, status = os.waitpid(pid, os.WNOHANG)
                if ended:
                    del self.running[pid]
                    return job, _ending(status)
                if os.times()[4] - started > 2 * limits.PATIENCE * self.order["seconds"]:
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.005)


def _ending(status):
    # type: (int) -> str
    if not os.WIFSIGNALED(status):
        return "it ended the process with status {}".format(os.WEXITSTATUS(status)) if status else ""
    if os.WTERMSIG(status) in (signal.SIGXCPU, signal.SIGKILL):
        return "it ran out of time or memory"
    return "it crashed the interpreter with signal {}".format(os.WTERMSIG(status))


def _contains(outcome, job):
    # type: (dict[str, Any], dict[str, Any]) -> bool
    """Whether the job's class ran in another's trial: its own `forward`, or else an inherited one."""
    if job["forward"]:
        first, last = job["forward"]
        return any(path == job["path"] and first <= line <= last for path, line in outcome.get("forwards", []))
    return [job["path"], job["name"]] in outcome.get("classes", [])
