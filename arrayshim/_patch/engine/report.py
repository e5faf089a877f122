"""What a patch did."""

from typing import Dict, Iterable, List, NamedTuple

from ..._base.pickles import pickled_in

APPLIED, WAITING, NOT_NEEDED, SKIPPED, FAILED = STATUSES = ("applied", "waiting", "not needed", "skipped", "failed")


@pickled_in("arrayshim._patch.report")
class Outcome(NamedTuple):
    status: str
    reason: str


def counts(outcomes: Iterable[Outcome]) -> str:
    statuses = [outcome.status for outcome in outcomes]
    text = ", ".join(f"{statuses.count(status)} {status}" for status in STATUSES if status in statuses)
    return text.replace(WAITING, "waiting for an import")


def lines(repairs: Dict[str, Outcome]) -> List[str]:
    width = max(map(len, repairs), default=0)
    return [f"  {name:<{width}}  {status}: {reason}" for name, (status, reason) in repairs.items()]
