"""Say on which rank of a distributed run a difference was seen."""

from dataclasses import replace

from migrate.verify.compare.runs import Comparison
from migrate.verify.running.trace import rank_of


def name_ranks(comparison: Comparison) -> Comparison:
    parts = comparison.port.parts.items()
    ranks = {event["order"]: rank for part, events in parts if (rank := rank_of(part.process)) for event in events}
    findings = comparison.total.findings
    for index, found in enumerate(findings):
        if found.order in ranks:
            message = f"on {ranks[found.order]}, {found.difference.message}"
            findings[index] = replace(found, difference=replace(found.difference, message=message))
    return comparison
