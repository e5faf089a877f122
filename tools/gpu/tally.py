"""Counts the tests in the journals that ``tests/journal.py`` writes, which may still be growing."""

import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import Dict, Iterable, List, NamedTuple


class Tally(NamedTuple):
    counts: Dict[str, "Counter[str]"]  # by backend, and then by outcome
    errors: Dict[str, str]  # by test
    running: List[str]
    not_finished: int  # those that are running, and those that were collected and not begun


def tally(journals: Iterable[Path]) -> Tally:
    collected, latest = 0, {}
    for journal in journals:
        for line in journal.read_text("utf-8").split("\n")[:-1]:  # the last may be half written
            entry = json.loads(line)
            if "collected" in entry:
                collected += entry["collected"]
            else:
                latest[entry["test"]] = entry
    counts: Dict[str, "Counter[str]"] = defaultdict(Counter)
    running = [test for test, entry in latest.items() if entry["outcome"] == "running"]
    for entry in latest.values():
        counts[entry["backend"] or "other tests"][entry["outcome"]] += 1
    errors = {test: entry["error"] for test, entry in latest.items() if entry["outcome"] == "failed"}
    return Tally(counts, errors, running, collected - len(latest) + len(running))
