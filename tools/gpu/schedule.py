"""Shares one time limit among the stages, and runs them."""

import time
from typing import Dict, List, Tuple

from .machine import Machine
from .processes import POLL_SECONDS, Batch, stop
from .report import FAILED, Report, Result
from .stages import STAGES, Plan

JOBS_TO_OVERLAP = 8  # with this many, the stages that measure no time run together
REPORT_SECONDS = 2  # between two rewrites of the report


def run_stages(names: List[str], machine: Machine, jobs: int, report: Report, deadline: float) -> None:
    """Give each turn its stages' share of the time that is left, so that what one does not use goes to the rest."""
    shares_left = sum(STAGES[name].share for name in names)
    for turn in _turns(names, jobs):
        shares, now = sum(STAGES[name].share for name in turn), time.monotonic()
        _run_turn(turn, machine, jobs, report, now + (deadline - now) * shares / shares_left)
        shares_left -= shares


def _turns(names: List[str], jobs: int) -> List[List[str]]:
    """A stage that measures time runs alone. Such stages go first if the others overlap, as they need less time."""
    together = [name for name in names if not STAGES[name].measures_time] if jobs >= JOBS_TO_OVERLAP else []
    return [[name] for name in names if name not in together] + ([together] if together else [])


def _run_turn(names: List[str], machine: Machine, jobs: int, report: Report, deadline: float) -> None:
    running: Dict[str, Tuple[Plan, Batch]] = {}
    try:
        for name in names:
            folder = report.start(name)
            if not machine.backends and name != "doctor":  # which says why there is none
                report.finish(name, Result(FAILED, "No GPU backend can run here."))
                continue
            plan = STAGES[name].plan(machine, folder, jobs)
            if isinstance(plan, Result):
                report.finish(name, plan)
            else:
                running[name] = plan, Batch(folder, plan.commands, jobs)
        reported = time.monotonic()
        while running and time.monotonic() < deadline:
            for name, (plan, batch) in list(running.items()):
                if batch.advance():
                    del running[name]
                    report.finish(name, plan.judge(batch.outcomes()))
            if time.monotonic() > reported + REPORT_SECONDS:
                report.show_progress({name: plan.judge(batch.outcomes()) for name, (plan, batch) in running.items()})
                reported = time.monotonic()
            time.sleep(POLL_SECONDS)
    finally:
        stop(batch for _, batch in running.values())
        for name, (plan, batch) in running.items():
            report.finish(name, plan.judge(batch.outcomes()))
