"""The findings as SARIF 2.1.0, for code scanning."""

import json
import os
from collections import Counter
from typing import Any
from urllib.parse import quote

from fixers.rule import catalogue
from migrate import __version__
from migrate.report.github import Annotation, annotations
from migrate.result import Result
from migrate.sources.journal import digest

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def render(result: Result) -> str:
    found = list(annotations(result))
    rules = {name: index for index, name in enumerate(dict.fromkeys(each.rule for each in found))}
    seen: Counter[str] = Counter()
    notices = [*result.notices, *(f"Not examined: {path} ({reason})" for path, reason in result.skipped.items())]
    run = {
        "tool": {"driver": {"name": "torch-migrate", "version": __version__, "rules": [*map(_rule, rules)]}},
        "invocations": [
            {
                "executionSuccessful": True,
                "toolExecutionNotifications": [
                    {"level": "note", "message": _text(each)} for each in dict.fromkeys(notices)
                ],
            }
        ],
        "results": [_result(each, rules[each.rule], seen) for each in found],
        "properties": {"verification": result.verification.to_json() if result.verification else None},
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1)


def _text(text: str) -> dict[str, str]:
    return {"text": text}


def _rule(name: str) -> dict[str, Any]:
    if (rule := catalogue().get(name)) is None:
        return {"id": name}
    why = _text(" ".join((rule.why or rule.summary).split()))
    return {
        "id": name,
        "shortDescription": _text(rule.summary),
        "fullDescription": why,
        "help": why,
        "properties": {"tags": [rule.family]},
    }


def _result(found: Annotation, index: int, seen: Counter[str]) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "ruleId": found.rule,
        "ruleIndex": index,
        "level": found.level,
        "message": _text(found.message),
    }
    if found.path:
        place: dict[str, Any] = {"artifactLocation": {"uri": quote(os.fsencode(found.path)), "uriBaseId": "%SRCROOT%"}}
        entry["locations"] = [{"physicalLocation": place | {"region": {"startLine": found.line}}}]
        # By the line's code and not its number, so that an alert keeps its identity when lines move.
        mark = digest(ascii((found.rule, found.path, found.code)).encode())[:16]
        seen[mark] += 1
        entry["partialFingerprints"] = {"torchMigrateCode/v1": f"{mark}:{seen[mark]}"}
    return entry
