"""Say whether and where a run failed, even if the shell hid its exit status."""

import re

from migrate.verify.running.trace import Event, Trace, rank_of
from migrate.verify.verification import Difference

_CONSEQUENCE = re.compile(
    r"^(Process(Raised|Exited)Exception|ChildFailedError|CalledProcessError|SignalException)"
    r"|Connection (closed|reset) by peer|gloo/transport|in a child process$"
)
"""How a process fails because another has."""


def failure_of(trace: Trace) -> Difference | None:
    """The message is the rest of a sentence about the run. Failed tests are judged one by one instead."""
    ending = trace.run.exit
    errors = [event for event in trace.others["error"] if not event["test"]]
    if trace.run.stopped and not errors:
        return None
    if errors and ending.limit is None:
        cause = min(errors, key=lambda event: bool(_CONSEQUENCE.search(event["message"])))
        where = f" on {rank}" if (rank := rank_of(cause["process"])) else ""
        return _at(cause, f"failed{where} with {cause['message']}")
    tests_failed = any(event["outcome"] == "failed" for event in trace.others["test"])
    if not ending.ok and not (tests_failed and ending.status in (1, 2) and not trace.cut_short):
        return _at(_last_event(trace), ending.describe())
    died = [name for name in trace.cut_short if _computed_something(trace, name)]
    if died:
        return _at(_last_event(trace), f"had a process that died without an exit ({re.sub('#.*', '', died[0])})")
    return None


def _computed_something(trace: Trace, process: str) -> bool:
    events = (event for events in trace.parts.values() for event in events)
    return any(event["process"] == process and event.get("site") for event in events)


def _last_event(trace: Trace) -> Event:
    placed = (event for events in trace.parts.values() for event in events if event.get("site"))
    return max(placed, key=lambda event: event["order"], default={})


def _at(event: Event, message: str) -> Difference:
    path, line = event.get("site") or (None, None)
    return Difference("failure", message, path, line, event.get("step"))
