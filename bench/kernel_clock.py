"""Times a GPU's work without Python's, by holding the default stream busy while the host fills it."""

from typing import Any, Callable, List, NamedTuple, Optional, Tuple
from unittest import mock

import cupy

from arrayshim._backends.gpu.device import Device

Call = Callable[[], Any]

_CYCLES_PER_SECOND = 3e9  # more than any GPU makes, so that a hold is never too short
_LAUNCH_SECONDS = 3e-4  # well above what the host takes to queue a kernel between two events
_spin = cupy.RawKernel(
    'extern "C" __global__ void spin(long long cycles) { for (long long s = clock64(); clock64() - s < cycles;); }',
    "spin",
)


class Launch(NamedTuple):
    kernel: str
    seconds: float


def time_queued(call: Call, host_seconds: float) -> Optional[float]:
    """Time all that a call queues. None if the GPU began before the call returned, as it does if the call waits."""
    cupy.cuda.Device().synchronize()
    start, stop = _between_events(call, 2 * host_seconds + _LAUNCH_SECONDS)
    return None if start.done else _elapsed(start, stop)


def time_our_launches(call: Call, before_each: Call = lambda: None) -> List[Launch]:
    """Time each kernel that arrayshim launches in a call, which may wait. Copies and library calls are left out."""
    events, launch = [], Device.launch

    def timed_launch(device: Device, kernel: str, *arguments: Any, **options: Any) -> None:
        before_each()
        events.append((kernel, _between_events(lambda: launch(device, kernel, *arguments, **options), _LAUNCH_SECONDS)))

    with mock.patch.object(Device, "launch", timed_launch):
        call()
    return [Launch(kernel, _elapsed(*pair)) for kernel, pair in events]


def _between_events(call: Call, hold_seconds: float) -> Tuple[Any, Any]:
    start, stop = cupy.cuda.Event(), cupy.cuda.Event()
    _spin((1,), (1,), (cupy.int64(hold_seconds * _CYCLES_PER_SECOND),))
    start.record()
    call()
    stop.record()
    return start, stop


def _elapsed(start: Any, stop: Any) -> float:
    stop.synchronize()
    return cupy.cuda.get_elapsed_time(start, stop) / 1e3
