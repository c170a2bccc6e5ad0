"""Put into the verdict's own sentence how much it covers and what it excused."""

from dataclasses import replace

from migrate.verify.request import Request
from migrate.verify.verification import Verification
from migrate.words import count


def with_headline(found: Verification, request: Request) -> Verification:
    """With `--require-coverage`, agreement on too few of the edits is no verdict."""
    known = {change.id for change in (*found.edits_run, *found.edits_never_run)}
    edits = request.migration.edits if request.migration else ()
    untracked = sum(change.path.endswith(".ipynb") and change.id not in known for change in edits)
    ran = len(found.edits_run)
    total = ran + len(found.edits_never_run) + untracked
    found = replace(found, coverage=ran / total if total else None)
    if found.verdict != "equivalent":
        return found
    covered = _covered(ran, total, untracked)
    excused = f"Excused: {'; '.join(found.excused)}." if found.excused else ""
    required = request.options.require_coverage
    if required and total and ran / total < required:
        reason = f"{covered} --require-coverage asks for {100 * required:g} %. {found.reason} {excused}"
        return replace(found, verdict="inconclusive", reason=reason.strip())
    return replace(found, reason=" ".join(filter(None, [found.reason, covered, excused])))


def _covered(ran: int, total: int, untracked: int) -> str:
    if ran == total:
        return "" if not total else "The one edit ran." if total == 1 else f"All {total} edits ran."
    if untracked:
        return f"Only {ran} of {count(total, 'edit')} can be shown to have run, as those in notebooks are not tracked."
    return f"Only {ran} of {count(total, 'edit')} ran ({100 * ran // total} %), and the rest may be wrong."
