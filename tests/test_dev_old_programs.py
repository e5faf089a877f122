"""How `dev.py old-programs` judges a run, and that its lists are whole."""

import pytest

from tools.old_programs import SHARED_LIST, Program, is_acceptable, judge, read_list

CRASH = 'Traceback (most recent call last):\n  File "a.py", line 1\n    f()\nNameError: f\nSome advice.\n'


def program(status="broken", blocker=None):
    return Program("old_a", None, "host", [], "RESULT 1", status, blocker)


@pytest.mark.parametrize(
    "status, stdout, stderr, verdict, detail",
    [
        (0, "training\nRESULT 1\n", "", "right", "RESULT 1"),
        (0, "RESULT 2\n", "", "WRONG", "RESULT 2, not RESULT 1"),
        (1, "RESULT 2\n", CRASH, "WRONG", "RESULT 2, not RESULT 1"),
        (1, "RESULT 1\n", CRASH, "failed", "NameError: f"),
        (-6, "", "a warning\nLLVM ERROR\n", "failed", "LLVM ERROR"),
        (0, "", "", "failed", "exit status 0, and no result"),
    ],
)
def test_a_run_is_judged_by_its_line_and_its_exit_status(status, stdout, stderr, verdict, detail):
    assert judge(program(), status, stdout, stderr)[:2] == (verdict, detail)


def test_a_named_blocker_excuses_a_failure_but_not_a_wrong_line():
    failed, wrong = judge(program(), 1, "", CRASH), judge(program(), 0, "RESULT 2", "")
    assert is_acceptable(program(blocker="pandas"), failed, is_patched=True)
    assert not is_acceptable(program(blocker="pandas"), wrong, is_patched=True)
    assert not is_acceptable(program(), failed, is_patched=True)
    assert is_acceptable(program(), failed, is_patched=False)
    assert not is_acceptable(program("healthy"), failed, is_patched=False)


def test_each_script_is_listed_once():
    programs = [entry for path in SHARED_LIST.parent.glob("**/programs.json") for entry in read_list(path)]
    assert sorted(entry.script for entry in programs) == sorted(SHARED_LIST.parent.glob("**/old_*.py"))
    assert len({entry.name for entry in programs}) == len(programs) > 0  # the name is that of its packages' folder
