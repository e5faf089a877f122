"""What the kernels of a block of code would cost on a GPU: counted work, and a time estimated from it.

The counts are exact for the PTX, and the registers are ptxas's.
The time is a model that has never been compared with hardware.
"""

import collections
import contextlib
import ctypes
import functools
import os
import re
import shutil
import subprocess
import sysconfig

FIELDS = (
    "blocks",
    "threads",
    "shared_bytes",  # the launch; threads and shared bytes are per block
    "instructions",  # issued by warps, weighted as in ptx/meter.py
    "doubles",  # the float64 operations among them
    "conversions",  # the conversions to and from float64 among them
    "l1_lines",  # for each request of a warp, the 128-byte lines that it touches; shared accesses count 1
    "l2_bytes",  # 32-byte sectors: read once by each block, written once by each request
    "memory_bytes",  # 32-byte sectors: read once and written once by the whole launch, as from a cold cache
    "hottest_atomic",  # atomics on the busiest address
    "longest_block",  # cycles of the longest chain of dependent work in any block
    "block_cycles",  # the same, summed over the blocks
)

Card = collections.namedtuple("Card", "arch sms ghz threads_per_sm shared_per_sm doubles conversions l2_gbs memory_gbs")
CARDS = {  # doubles and conversions are per SM and cycle
    "h100": Card("sm_90", 132, 1.98, 2048, 227 << 10, 64, 16, 5500, 3000),
    "rtx2060": Card("sm_75", 34, 1.65, 1024, 64 << 10, 2, 2, 1200, 400),
}
LAUNCH_US = 2.0
REGISTERS_PER_QUARTER = 1 << 14  # each of an SM's four schedulers has its own, and gives them to warps 256 at a time

_driver = ctypes.CDLL("libcuda.so.1")
_driver.softgpu_metered_count.restype = ctypes.c_size_t
_driver.softgpu_launch_work.restype = ctypes.c_char_p


class _Work(ctypes.Structure):
    _fields_ = (*((name, ctypes.c_uint64) for name in FIELDS), ("ptx_file", ctypes.c_char * 64))


@functools.lru_cache(maxsize=None)
def _count_registers(ptx_file, kernel, arch):
    wheel = os.path.join(sysconfig.get_paths()["purelib"], "nvidia", "cuda_nvcc", "bin")
    ptxas = shutil.which("ptxas", path=os.pathsep.join([wheel, *os.get_exec_path()]))
    if not ptxas:
        raise RuntimeError("the meter needs ptxas: use a stack with CUDA 12, or put one on PATH")
    path = os.path.join(os.environ["SOFTGPU_HOME"], "modules", ptx_file)
    command = [ptxas, "--verbose", f"--gpu-name={arch}", f"--entry={kernel}", f"--output-file={os.devnull}", path]
    said = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8").stdout
    used = re.search(r"Used (\d+) registers", said)
    if not used:
        raise RuntimeError(f"ptxas cannot compile {path}:\n{said}")
    return int(used.group(1))


class Launch(collections.namedtuple("Launch", ("kernel", "ptx_file") + FIELDS)):
    def registers(self, card="h100"):
        """The registers that ptxas gives each thread."""
        return _count_registers(self.ptx_file, self.kernel, CARDS[card].arch)

    def resident_blocks(self, card="h100"):
        """How many blocks an SM holds at once, by their threads, shared memory and registers."""
        per_warp, warps = -(-32 * self.registers(card) // 256) * 256, -(-self.threads // 32)
        by_registers, card = 4 * (REGISTERS_PER_QUARTER // per_warp) // warps, CARDS[card]
        by_shared = card.shared_per_sm // max(1, self.shared_bytes)
        return max(1, min(32, card.threads_per_sm // self.threads, by_shared, by_registers))

    def bounds(self, card="h100"):
        """Microseconds that each resource would need by itself."""
        resident, card = self.resident_blocks(card), CARDS[card]
        cycles_per_us, sms = card.ghz * 1e3, min(card.sms, self.blocks)
        return {
            "instructions": self.instructions / (4 * sms) / cycles_per_us,
            "float64": 32 * (self.doubles / card.doubles + self.conversions / card.conversions) / sms / cycles_per_us,
            "l1": self.l1_lines / sms / cycles_per_us,
            "l2": self.l2_bytes / card.l2_gbs / 1e3,
            "memory": self.memory_bytes / card.memory_gbs / 1e3,
            "atomics": 2 * self.hottest_atomic / cycles_per_us,
            "latency": max(self.longest_block, self.block_cycles / (sms * resident)) / cycles_per_us,
        }

    def microseconds(self, card="h100"):
        return LAUNCH_US + max(self.bounds(card).values())


class Launches(list):
    def microseconds(self, card="h100"):
        """The kernels alone: copies, waits, library calls and the host's time are not in it."""
        return sum(launch.microseconds(card) for launch in self)

    def table(self, card="h100"):
        rows = []
        for launch in self:
            worst = sorted(launch.bounds(card).items(), key=lambda item: -item[1])[:3]
            bounds = ", ".join(f"{resource} {microseconds:.1f}" for resource, microseconds in worst)
            size = f"{launch.blocks:7d} x {launch.threads:<4d} {launch.registers(card):3d} registers"
            rows.append(f"{launch.kernel:<32.32} {size} {launch.microseconds(card):9.1f} us   {bounds}")
        return "\n".join(rows)


@contextlib.contextmanager
def metering():
    """Gives a list that, once the block ends, holds a Launch for each kernel that the block ran."""
    if os.environ.get("SOFTGPU_METER") != "1":
        raise RuntimeError("start the process with SOFTGPU_METER=1")
    launches, first = Launches(), _driver.softgpu_metered_count()
    yield launches
    work = _Work()
    for index in range(first, _driver.softgpu_metered_count()):
        name = _driver.softgpu_launch_work(ctypes.c_size_t(index), ctypes.byref(work))
        launches.append(Launch(name.decode(), work.ptx_file.decode(), *(getattr(work, each) for each in FIELDS)))
