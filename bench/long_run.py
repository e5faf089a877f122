"""Puts default settings where a long run of one call would leave them, without the wait."""

import time
from typing import Callable

import arrayshim
from arrayshim._backends.compiling import ACCOUNT

LONG_RUN_SECONDS = 60
SHARE_OF_NUMBAS_SPEED = 0.8  # the goal for default settings, wherever both host backends give the same bits


def fast_forward(call: Callable[[], object]) -> None:
    """Credit ``auto`` with what a minute of this call alone would earn it.

    The rate is measured, so a call whose time does not count stays on ``numpy``, as it would for a user.
    """
    with arrayshim.use_backend("auto"):
        for _ in range(2):  # the first call also makes its plan
            ACCOUNT.earned = ACCOUNT.spent = 0.0
            started = time.perf_counter()
            call()
            seconds = time.perf_counter() - started
        ACCOUNT.earned *= LONG_RUN_SECONDS / seconds
        call()  # it may have kernels to get
