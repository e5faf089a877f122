"""What ``patch_thinc`` did."""

from typing import Dict, NamedTuple, Optional

APPLIED, WAITING, NOT_NEEDED, SKIPPED, FAILED = STATUSES = ("applied", "waiting", "not needed", "skipped", "failed")


class Outcome(NamedTuple):
    status: str
    reason: str


class Report:
    """``repairs`` maps each repair's name to its ``status`` and ``reason``. ``thinc_version`` may be None."""

    def __init__(self, thinc_version: Optional[str], repairs: Dict[str, Outcome], untouched: str = "") -> None:
        self.thinc_version = thinc_version
        self.repairs = repairs
        self._untouched = untouched

    @property
    def summary(self) -> str:
        if self._untouched:
            return f"arrayshim: {self._untouched}, so nothing was patched"
        statuses = [outcome.status for outcome in self.repairs.values()]
        counts = ", ".join(f"{statuses.count(status)} {status}" for status in STATUSES if status in statuses)
        return f"arrayshim: repairs for thinc {self.thinc_version}: {counts.replace(WAITING, 'waiting for an import')}"

    def __repr__(self) -> str:
        width = max(map(len, self.repairs))
        lines = [f"  {name:<{width}}  {status}: {reason}" for name, (status, reason) in self.repairs.items()]
        return "\n".join([self.summary, *lines])
