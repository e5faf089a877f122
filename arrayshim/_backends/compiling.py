"""The account by which ``auto`` spends no more on Numba than has gone into calls that Numba would have sped up.

So a script takes at most about twice its time on ``numpy``. This module needs no Numba.
"""

import threading


class NotCompiled(Exception):
    """A kernel is neither loaded nor in the disk cache, and cannot be afforded yet. Nothing has been written."""


class Account:
    """Time that several threads spend at once counts once: each raises a total from where it stood when they began."""

    # Estimates, with a cold cache. If the real cost is higher, the next kernel waits for longer.
    start_up_seconds = 1.2
    kernel_seconds = 2.5

    def __init__(self) -> None:
        self.earned = 0.0  # seconds in primitives that ``numpy`` ran in place of ``numba``
        self.spent = 0.0  # on starting Numba, and on getting kernels

    def affords_a_kernel(self, cost: float) -> bool:
        """Return whether a kernel may be compiled that takes ``cost`` times as long as a usual one."""
        return self.earned - self.spent >= cost * self.kernel_seconds


class _ThisThread(threading.local):
    compile_cost = 0.0  # of its running primitive's kernels. At 0, they are compiled whatever the account says


ACCOUNT = Account()
this_thread = _ThisThread()


def may_compile() -> bool:
    return not this_thread.compile_cost or ACCOUNT.affords_a_kernel(this_thread.compile_cost)
