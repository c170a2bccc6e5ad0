"""Record each test of pytest or unittest as a part of its own.

Pytest loads this module as a plugin: PYTEST_DONT_REWRITE.
"""

from __future__ import absolute_import

import os
import sys

from .. import hooks, log
from . import endings

MYPY = False
if MYPY:
    from typing import Any


def install():
    # type: () -> None
    os.environ["PYTEST_PLUGINS"] = ",".join(sorted({__name__, os.environ.get("PYTEST_PLUGINS") or __name__}))
    hooks.after_import("unittest", _patch_unittest)


def _outcome(name, outcome, failure=None):
    # type: (str, str, Any) -> None
    log.emit("test", name=name, outcome=outcome, **endings.describe_failure(failure))


def pytest_runtest_logstart(nodeid):
    # type: (str) -> None
    log.begin_part(_test_name(nodeid))


def pytest_runtest_makereport(item, call):
    # type: (Any, Any) -> None
    if call.excinfo is not None:
        failure = call.excinfo.type, call.excinfo.value, call.excinfo.tb
        log.emit("test failure", name=_test_name(item.nodeid), **endings.describe_failure(failure))


def pytest_runtest_logreport(report):
    # type: (Any) -> None
    if report.when == "call" or report.outcome != "passed":
        _outcome(_test_name(report.nodeid), report.outcome)
    if report.when == "teardown":
        log.begin_part("")


def pytest_exception_interact(node, call, report):
    # type: (Any, Any, Any) -> None
    if getattr(report, "when", "collect") == "collect":
        error = getattr(call.excinfo.value, "__cause__", None) or call.excinfo.value
        _outcome(node.nodeid, "failed", (type(error), error, getattr(error, "__traceback__", call.excinfo.tb)))


def _test_name(nodeid):
    # type: (str) -> str
    return nodeid.replace("::()", "")  # old pytest names the instance of a test class


def _patch_unittest(unittest):
    # type: (Any) -> None
    def start(native, result, test):
        # type: (Any, Any, Any) -> None
        native(result, test)
        if "_pytest" not in sys.modules:
            log.begin_part(test.id())

    def stop(native, result, test):
        # type: (Any, Any, Any) -> None
        native(result, test)
        if "_pytest" not in sys.modules:
            log.begin_part("")

    def reporter(outcome):
        # type: (str) -> Any
        def report(native, result, test, *args):
            # type: (Any, Any, Any, *Any) -> None
            native(result, test, *args)
            failure = args[-1] if args and isinstance(args[-1], tuple) else None
            if failure or outcome != "failed":
                _outcome(test.id(), outcome, failure)

        return report

    hooks.wrap(unittest.TestResult, "startTest", start)
    hooks.wrap(unittest.TestResult, "stopTest", stop)
    outcomes = {"Success": "passed", "Skip": "skipped", "Error": "failed", "Failure": "failed", "SubTest": "failed"}
    for name, outcome in outcomes.items():
        hooks.wrap(unittest.TestResult, "add" + name, reporter(outcome))
