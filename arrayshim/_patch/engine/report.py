"""What a patch did."""

from typing import Dict, Iterable, List, NamedTuple

APPLIED, WAITING, NOT_NEEDED, SKIPPED, FAILED = STATUSES = ("applied", "waiting", "not needed", "skipped", "failed")


class Outcome(NamedTuple):
    status: str
    reason: str


Outcome.__module__ = "arrayshim._patch.report"  # what pickles will name


def counts(outcomes: Iterable[Outcome]) -> str:
    statuses = [outcome.status for outcome in outcomes]
    text = ", ".join(f"{statuses.count(status)} {status}" for status in STATUSES if status in statuses)
    return text.replace(WAITING, "waiting for an import")


def lines(repairs: Dict[str, Outcome]) -> List[str]:
    width = max(map(len, repairs), default=0)
    return [f"  {name:<{width}}  {status}: {reason}" for name, (status, reason) in repairs.items()]
