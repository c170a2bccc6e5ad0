"""The findings as SARIF 2.1.0, within what GitHub's code scanning accepts."""

import json
import os
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from fixers.engine.catalogue import catalogue
from migrate import __version__
from migrate.project.writing.journal import digest
from migrate.report.github import Annotation, annotations, gravest_first, repository_prefix
from migrate.run.result import Result
from migrate.words import count, printable

MOST_RESULTS = 25_000
LONGEST_DESCRIPTION = 1024

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT = "%SRCROOT%"
_NOT_RULES = {
    "verification": "Whether the port computed the same as the original when both were run.",
    "unreadable": "A file that could not be read, and so was not migrated.",
}


def render(result: Result) -> str:
    found, notices = list(_placed(result)), list(result.notices)
    if len(found) > MOST_RESULTS:
        notices.append(f"Left out to stay within GitHub's limit: {count(len(found) - MOST_RESULTS, 'finding')}.")
        found = gravest_first(found)[:MOST_RESULTS]
    notices += (f"Not examined: {path} ({reason})" for path, reason in result.skipped.items())
    rules = {name: index for index, name in enumerate(dict.fromkeys(each.rule for each in found))}
    seen: Counter[str] = Counter()
    run = {
        "tool": {"driver": {"name": "torch-migrate", "version": __version__, "rules": [*map(_rule, rules)]}},
        "invocations": [
            {
                "executionSuccessful": True,
                "toolExecutionNotifications": [
                    {"level": "note", "message": _message(each)} for each in dict.fromkeys(notices)
                ],
            }
        ],
        "originalUriBaseIds": {_ROOT: {"description": _message("The top of the repository.")}},
        "results": [_result(each, rules[each.rule], seen) for each in found],
        "properties": {"verification": result.verification.to_json() if result.verification else None},
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [_shown(run)]}, indent=1)


def _placed(result: Result) -> Iterator[Annotation]:
    """GitHub refuses the whole file if one result has no place, so a verdict without one goes on the first file."""
    first = repository_prefix(result.root) + next(iter([*result.changes, *result.datings]), "")
    return (each if each.path else each._replace(path=first or ".") for each in annotations(result))


def _shown(value: Any) -> Any:
    """Viewers would obey control characters, and strict readers refuse half a surrogate pair."""
    if isinstance(value, dict):
        return {key: _shown(each) for key, each in value.items()}
    if isinstance(value, list):
        return [*map(_shown, value)]
    return printable(value) if isinstance(value, str) else value


def _message(text: str) -> dict[str, str]:
    """In SARIF, `{0}` is a placeholder and `[a](b)` a link."""
    return {"text": re.sub(r"\[([^][]*)\](?=\()", r"\\[\1\\]", text).replace("{", "{{").replace("}", "}}")}


def _rule(name: str) -> dict[str, Any]:
    rule = catalogue().get(name)
    summary = rule.summary if rule else _NOT_RULES.get(name, f"Findings of {name}.")
    why = " ".join((rule and rule.why or summary).split())
    return {
        "id": name,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": textwrap.shorten(why, LONGEST_DESCRIPTION, placeholder=" ...")},
        "help": {"text": why},
        "properties": {"tags": [rule.family] if rule else []},
    }


def _result(found: Annotation, index: int, seen: Counter[str]) -> dict[str, Any]:
    file = {"uri": quote(os.fsencode(found.path or "")), "uriBaseId": _ROOT}
    region = {"startLine": found.line, "startColumn": 1, "endLine": found.line}
    # By the line's code and not its number, so that an alert keeps its identity when lines move.
    mark = digest(ascii((found.rule, found.path, found.code)).encode())[:16]
    seen[mark] += 1
    return {
        "ruleId": found.rule,
        "ruleIndex": index,
        "level": found.level,
        "message": _message(found.message or found.rule),
        "locations": [{"physicalLocation": {"artifactLocation": file, "region": region}}],
        "partialFingerprints": {"torchMigrateCode/v1": f"{mark}:{seen[mark]}"},
    }
