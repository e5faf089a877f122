"""The reports that a program gets."""

from typing import Dict, Iterable, Optional

from .._base.printable import printable
from .engine.report import Outcome, counts, lines


class PatchReport:
    """``repairs`` maps each repair's name to its ``status`` and ``reason``, and ``names`` each removed name that has
    been used to its successor. ``places`` has the file and line of each first use. ``summary`` is one line."""

    __module__ = "arrayshim._patch.report"  # what pickles will name

    places: Dict[str, str] = {}  # noqa: RUF012  # a pickle may have none

    def __init__(self) -> None:
        self.repairs: Dict[str, Outcome] = {}
        self.names: Dict[str, str] = {}
        self.places = {}
        self.summary = ""

    def __repr__(self) -> str:
        return self.text(self.repairs)

    def text(self, repairs: Iterable[str]) -> str:
        """Return the summary, these repairs, and what was used."""
        rows = [(name, successor or "(none)", self.places.get(name, "")) for name, successor in self.names.items()]
        widths = [max((len(row[column]) for row in rows), default=0) for column in (0, 1)]
        used = [f"  {name:<{widths[0]}}  {new:<{widths[1]}}  {printable(place)}".rstrip() for name, new, place in rows]
        heading = ["What was used, its successor, and its first use:"] if used else []
        return "\n".join([self.summary, *lines({name: self.repairs[name] for name in repairs}), *heading, *used])


class Report:
    """``repairs`` maps each repair's name to its ``status`` and ``reason``. ``thinc_version`` may be None."""

    __module__ = "arrayshim._patch.report"  # what pickles will name

    def __init__(self, thinc_version: Optional[str], repairs: Dict[str, Outcome], untouched: str = "") -> None:
        self.thinc_version = thinc_version
        self.repairs = repairs
        self._untouched = untouched  # why nothing was patched

    @property
    def summary(self) -> str:
        if self._untouched:
            return f"arrayshim: {self._untouched}, so nothing was patched"
        return f"arrayshim: repairs for thinc {self.thinc_version}: {counts(self.repairs.values())}"

    def __repr__(self) -> str:
        return "\n".join([self.summary, *lines(self.repairs)])
