"""The JSON report. Its keys are a contract: add, never rename or remove."""

import json
from dataclasses import asdict
from typing import Any

from fixers.dating.ranges import summarise_datings
from fixers.releases.era import show_version
from migrate.report.patch import patch
from migrate.run.result import Result

FORMAT = 1
_OWN = ("group", "text_line")


def report(result: Result) -> dict[str, Any]:
    return {
        "version": FORMAT,
        "command": result.command,
        "root": str(result.root),
        "to": show_version(result.target),
        "eras": [
            {
                "torch": show_version(dating.era.torch),
                "torch_at_most": show_version(dating.newest),
                "python": show_version(dating.era.python),
                "evidence": [{"what": clue.what, "path": clue.path, "line": clue.line} for clue in dating.evidence],
                "paths": paths,
            }
            for dating, paths in summarise_datings(result.datings).items()
        ],
        "findings": [{key: value for key, value in asdict(item).items() if key not in _OWN} for item in result.items],
        "examined": result.examined,
        "not_examined": [{"path": path, "reason": reason} for path, reason in result.skipped.items()],
        "not_checked": list(result.unchecked),
        "changed": list(result.changes),
        "written": result.written,
        "diff": patch(result).decode("utf-8", "replace"),
        "notices": result.notices,
        "verification": result.verification.to_json() if result.verification else None,
        **result.extra,
    }


def render(result: Result) -> str:
    return json.dumps(report(result), indent=1)
