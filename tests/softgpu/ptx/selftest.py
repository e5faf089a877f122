"""Checks the translator with no driver: python3 selftest.py. The kernel tests need nvcc on PATH."""

import ctypes as C
import functools
import itertools
import math
import os
import random
import shutil
import struct
import subprocess
import sys
import tempfile
import unittest
from fractions import Fraction
from unittest import mock

HERE = os.path.dirname(os.path.abspath(__file__))
SCRATCH = tempfile.TemporaryDirectory()
HEADER = ".version 7.0\n.target sm_80\n.address_size 64\n"
ILLEGAL_ADDRESS, ASSERT, MISALIGNED_ADDRESS, LAUNCH_FAILED = 700, 710, 716, 719
FIND = C.CFUNCTYPE(C.c_int, C.c_uint64, C.POINTER(C.c_uint64), C.POINTER(C.c_uint64))


class Launch(C.Structure):
    _fields_ = [
        ("grid", C.c_uint * 3),
        ("block", C.c_uint * 3),
        ("shared", C.c_uint),
        ("params", C.POINTER(C.c_void_p)),
        ("find", FIND),
        ("seed", C.c_uint64),
        ("message", C.c_void_p),
        ("message_size", C.c_size_t),
        ("work", C.c_void_p),
    ]


class Kernel(C.Structure):
    _fields_ = [
        ("name", C.c_char_p),
        ("param_count", C.c_int),
        ("sizes", C.c_void_p),
        ("aligns", C.c_void_p),
        ("shared", C.c_uint),
        ("run", C.CFUNCTYPE(C.c_int, C.POINTER(Launch))),
    ]


class Table(C.Structure):
    _fields_ = [("kernel_count", C.c_int), ("global_count", C.c_int), ("kernels", C.POINTER(Kernel))]


class Failure(Exception):
    """Its args are a status and a message."""


class Module:
    def __init__(self, ptx):
        with tempfile.NamedTemporaryFile("w", dir=SCRATCH.name, delete=False) as file:
            file.write(ptx)
        library = file.name + ".so"
        command = [sys.executable, os.path.join(HERE, "translate.py"), file.name, library]
        done = subprocess.run(command, stderr=subprocess.PIPE)
        if done.returncode:
            raise Failure(done.returncode, done.stderr.decode())
        table = Table.in_dll(C.CDLL(library), "sg_module_table")
        self.kernels = {kernel.name.decode(): kernel for kernel in table.kernels[: table.kernel_count]}

    def run(self, name, code, values, n=0, grid=(1, 1, 1), block=(1, 1, 1), shared=0, seed=0):
        """Runs a kernel on `values`, packed with the struct code `code`, and returns what it leaves."""
        layout = "<%d%s" % (len(values), code)
        memory = C.create_string_buffer(struct.pack(layout, *values) + bytes(64))
        start, size = C.addressof(memory), struct.calcsize(layout)

        def find(address, lo, hi):
            lo[0], hi[0] = start, start + size
            return start <= address < start + size

        arguments, message = (C.c_uint64(start), C.c_int(n)), C.create_string_buffer(512)
        grid, block = (shape if isinstance(shape, tuple) else (shape, 1, 1) for shape in (grid, block))
        params = (C.c_void_p * 2)(*map(C.addressof, arguments))
        status = self.kernels[name].run(
            Launch(grid, block, shared, params, FIND(find), seed, C.addressof(message), 512)
        )
        if status:
            raise Failure(status, message.value.decode())
        return list(struct.unpack_from(layout, memory))


translated = functools.lru_cache(maxsize=None)(Module)


# Single instructions against exact arithmetic

FORMATS = {"f16": ("e", 11, -14, 15), "f32": ("f", 24, -126, 127), "f64": ("d", 53, -1022, 1023)}


def rounded(exact, type, mode="rn"):
    _, digits, lowest, highest = FORMATS[type]
    size = abs(Fraction(exact))
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    unit = Fraction(2) ** (max(exponent - (size < Fraction(2) ** exponent), lowest) - digits + 1)
    away = mode == ("rm" if exact < 0 else "rp")
    size = (round if mode == "rn" else math.ceil if away else math.floor)(size / unit) * unit
    if size >= 2 ** (highest + 1):
        size = math.inf if away or mode == "rn" else (2**digits - 1) * 2 ** (highest + 1 - digits)
    return -float(size) if exact < 0 else float(size)


def decode(bits, type):
    width = int(type[1:])
    bits %= 1 << width
    if type in FORMATS:
        return struct.unpack("<" + FORMATS[type][0], bits.to_bytes(width // 8, "little"))[0]
    return bits - (bits >> width - 1 << width) if type[0] == "s" else bits


def sample(rng, type):
    """Random bits of a finite value, often near an edge."""
    width = int(type[1:])
    if type not in FORMATS:
        edge = (1 << rng.randrange(width + 1)) - rng.randrange(3)
        return rng.choice([rng.getrandbits(width), rng.randrange(70), edge]) % (1 << width)
    ordinary = struct.pack("<" + FORMATS[type][0], rng.choice([rng.uniform(-4, 4), rng.randrange(-600, 600) / 2]))
    bits = rng.choice([rng.getrandbits(width), rng.getrandbits(FORMATS[type][1]), int.from_bytes(ordinary, "little")])
    return bits if math.isfinite(decode(bits, type)) else 0


def clamp(value, type):
    width = int(type[1:])
    least = -(1 << width - 1) if type[0] == "s" else 0
    return max(least, min(value, least + (1 << width) - 1))


def field(a, start, length, width, signed):
    start, length = start & 255, length & 255
    fill = signed and length and a >> min(start + length - 1, width - 1) & 1
    return sum((a >> start + i & 1 if i < length and start + i < width else fill) << i for i in range(width))


def instruction_cases():
    """(PTX that sets d from a, b and c; the types of d and of the inputs; the expected result)."""
    for t in ("s16", "u16", "s32", "u32", "s64", "u64"):
        w = int(t[1:])
        yield f"mul.hi.{t} d,a,b", [t] * 3, lambda a, b, w=w: a * b >> w
        yield f"mad.lo.{t} d,a,b,c", [t] * 4, lambda a, b, c: a * b + c
        yield f"div.{t} d,a,b", [t] * 3, lambda a, b: int(Fraction(a, b)) if b else -1
        yield f"rem.{t} d,a,b", [t] * 3, lambda a, b: a - b * int(Fraction(a, b)) if b else -1
        yield f"min.{t} d,a,b", [t] * 3, min
        yield f"shr.{t} d,a,b", [t, t, "u32"], lambda a, b: a >> b
        if w < 64:
            yield f"mad.wide.{t} d,a,b,c", [f"{t[0]}{2 * w}", t, t, f"{t[0]}{2 * w}"], lambda a, b, c: a * b + c
            yield f"cvt.sat.{t}.s64 d,a", [t, "s64"], lambda a, t=t: clamp(a, t)
        if w > 16:
            yield f"bfe.{t} d,a,b,c", [t, t, "u32", "u32"], lambda a, b, c, w=w, t=t: field(a, b, c, w, t[0] == "s")
            yield f"bfind.{t} d,a", ["u32", t], lambda a: max(a, ~a).bit_length() - 1
        for f, (mode, to_integer) in itertools.product(
            FORMATS, {"rn": round, "rz": int, "rm": math.floor, "rp": math.ceil}.items()
        ):
            yield f"cvt.{mode}i.{t}.{f} d,a", [t, f], lambda a, t=t, r=to_integer: clamp(r(a), t)
            yield f"cvt.{mode}.{f}.{t} d,a", [f, t], lambda a, f=f, m=mode: rounded(a, f, m)
    for f, mode in itertools.product(FORMATS, ("rn", "rz", "rm", "rp")):

        def exactly(op, f=f, mode=mode):
            return lambda *values: rounded(op(*map(Fraction, values)), f, mode)

        if f != "f16" or mode == "rn":
            yield f"add.{mode}.{f} d,a,b", [f] * 3, exactly(lambda a, b: a + b)
            yield f"mul.{mode}.{f} d,a,b", [f] * 3, exactly(lambda a, b: a * b)
            yield f"fma.{mode}.{f} d,a,b,c", [f] * 4, exactly(lambda a, b, c: a * b + c)
        if f != "f16":
            yield f"div.{mode}.{f} d,a,b", [f] * 3, exactly(lambda a, b: a / b)
        if f != "f64":
            yield f"cvt.{mode}.{f}.f64 d,a", [f, "f64"], exactly(lambda a: a)
    u = ["u32"] * 4
    yield "cvt.f32.f16 d,a", ["f32", "f16"], float
    yield "cvt.sat.f32.f32 d,a", ["f32"] * 2, lambda a: min(max(a, 0), 1)
    yield "mul.ftz.f32 d,a,0f4B000000", ["f32"] * 2, lambda a: rounded(a * 2**23, "f32") if abs(a) >= 2**-126 else 0
    yield (
        "{.reg .b32 p; .reg .b16 q; mov.b32 p,{a,b}; add.f16x2 p,p,p; mov.b32 {q,d},p;}",
        ["f16"] * 3,
        lambda a, b: rounded(2 * b, "f16"),
    )
    yield "{.reg .pred p,q; setp.ltu.f32 p|q,a,b; selp.u32 d,1,0,q;}", ["u32", "f32", "f32"], lambda a, b: a >= b
    yield "add.cc.u32 d,a,b; addc.u32 d,c,0", u, lambda a, b, c: c + (a + b >> 32)
    yield "sub.cc.u32 d,a,b; subc.u32 d,c,0", u, lambda a, b, c: c - (a < b)
    yield "mad.lo.cc.u32 d,a,b,c; madc.hi.u32 d,a,b,0", u, lambda a, b, c: a * b + c >> 32
    yield "shl.b32 d,a,b", u[1:], lambda a, b: a << min(b, 32)
    yield "shf.l.wrap.b32 d,a,b,c", u, lambda a, b, c: (b << 32 | a) << c % 32 >> 32
    yield "shf.r.clamp.b32 d,a,b,c", u, lambda a, b, c: (b << 32 | a) >> min(c, 32)
    yield "lop3.b32 d,a,b,c,0xca", u, lambda a, b, c: a & b | ~a & c
    yield "prmt.b32 d,a,b,0x40b7", u[1:], lambda a, b: b >> 24 | (a >> 31) * 0xFF00 | (a & 255) << 16 | b << 24
    yield (
        "vabsdiff4.u32.u32.u32.add d,a,b,c",
        u,
        lambda a, b, c: c + sum(abs((a >> i & 255) - (b >> i & 255)) for i in (0, 8, 16, 24)),
    )
    yield "bfi.b32 d,a,b,28,8", u[1:], lambda a, b: a << 28 | b % (1 << 28)
    yield "brev.b32 d,a", u[2:], lambda a: int(format(a, "032b")[::-1], 2)
    yield "clz.b64 d,a", ["u32", "u64"], lambda a: 64 - a.bit_length()
    yield "popc.b64 d,a", ["u32", "u64"], lambda a: bin(a).count("1")


def instruction_kernel(name, text, types):
    """Thread i applies `text` to row i of a table of 64-bit cells: d, a, b, c."""
    registers = "".join(
        f".reg .b{t[1:]} {r}; ld.global.b{t[1:]} {r},[row+{8 * i}];\n" for i, (r, t) in enumerate(zip("dabc", types))
    )
    return (
        f".visible .entry {name}(.param .u64 x){{.reg .b64 row; .reg .b32 i; ld.param.u64 row,[x];\n"
        f"mov.u32 i,%tid.x; mad.wide.u32 row,i,32,row;\n{registers}{text}{';' * (text[-1] != '}')}\n"
        f"st.global.b{types[0][1:]} [row],d; ret;}}\n"
    )


class Instructions(unittest.TestCase):
    def test_against_exact_arithmetic(self):
        cases, rng = list(instruction_cases()), random.Random(1)
        module = Module(HEADER + "".join(instruction_kernel(f"k{i}", *case[:2]) for i, case in enumerate(cases)))
        for i, (text, (result, *types), expect) in enumerate(cases):
            rows = [[sample(rng, type) for type in types] for _ in range(200)]
            cells = module.run(
                f"k{i}", "Q", [cell for row in rows for cell in ([0] + row + [0, 0])[:4]], block=len(rows)
            )
            with self.subTest(text):
                for row, bits in zip(rows, cells[::4]):
                    inputs = list(map(decode, row, types))
                    if text.startswith("div.r") and inputs[1] == 0:
                        continue
                    wanted = expect(*inputs)
                    self.assertEqual(
                        decode(bits, result), wanted if result in FORMATS else decode(wanted, result), inputs
                    )

    def test_unsupported_instructions_are_named(self):
        for text in ("frobnicate.b32 d,a", "add.sideways.u32 d,a,a", "add.u32 d,a"):
            with self.assertRaisesRegex(Failure, "line 8: unsupported instruction `%s`" % text):
                Module(HEADER + instruction_kernel("k", text, ["u32"] * 2))

    def test_joined_files_keep_their_private_names(self):
        def unit(value):
            return (
                f".global .u32 private={value};\n.func (.param .b32 r) get()"
                "{.reg .b32 v; ld.global.u32 v,[private]; st.param.b32 [r],v; ret;}\n"
            )

        call = "{.param .b32 r; call (r),%s,(); ld.param.b32 a,[r]; mad.lo.u32 d,d,10,a;}"
        kernel = instruction_kernel("k", "ld.global.u32 d,[public];" + call % "get" + call % "other", ["u32"] * 2)
        other = ".visible .func (.param .b32 r) other(){.reg .b32 a,d; mov.u32 d,0;%s st.param.b32 [r],d; ret;}\n"
        other %= call % "get"
        externs = ".extern .global .u32 public;\n.extern .func (.param .b32 r) other();\n"
        module = Module(HEADER + externs + unit(2) + kernel + unit(3) + ".visible .global .u32 public=1;\n" + other)
        self.assertEqual(module.run("k", "Q", [0] * 4)[0], 123)


class Barriers(unittest.TestCase):
    """Threads below n wait at one instruction, and the others at a second."""

    def meet(self, barrier, n, seed):
        kernel = (
            ".visible .entry k(.param .u64 x, .param .u32 count){.reg .b32 t,n; .reg .pred p,q;\n"
            "mov.u32 t,%tid.x; ld.param.u32 n,[count]; setp.lt.u32 p,t,n; @p bra FIRST;\n"
            f"{barrier}; ret;\n"
            f"FIRST: {barrier}; ret;}}\n"
        )
        translated(HEADER + kernel).run("k", "i", [0], n=n, block=64, seed=seed)

    def test_threads_that_meet_at_different_instructions_fail(self):
        aligned = ["bar.sync 0", "barrier.sync.aligned 0", "bar.red.or.pred q,0,p"]
        cases = [*itertools.product(aligned, (1, 32, 63)), ("bar.sync 1,64", 48)]
        for (barrier, n), seed in itertools.product(cases, (0, 1)):
            with self.subTest(barrier, n=n, seed=seed):
                with self.assertRaisesRegex(Failure, "divergent barrier: .* line 7, and this at 6") as caught:
                    self.meet(barrier, n, seed)
                self.assertEqual(caught.exception.args[0], LAUNCH_FAILED)

    def test_what_ptx_allows_runs(self):
        cases = [("bar.sync 0", 0), ("bar.sync 0", 64), ("barrier.sync 0", 5), ("bar.sync 1,64", 32)]
        for (barrier, n), seed in itertools.product(cases, (0, 1)):
            with self.subTest(barrier, n=n, seed=seed):
                self.meet(barrier, n, seed)


@unittest.skipUnless(shutil.which("nvcc"), "needs nvcc")
class Kernels(unittest.TestCase):
    flags = ()

    @classmethod
    def setUpClass(cls):
        command = ["nvcc", "-ptx", "-arch=sm_75", "-w", os.path.join(HERE, "selftest.cu"), "-o", "/dev/stdout"]
        cls.launch = Module(subprocess.check_output([*command, *cls.flags]).decode()).run

    def setUp(self):
        patch = mock.patch.dict(os.environ, SOFTGPU_RACECHECK="0")
        patch.start()
        self.addCleanup(patch.stop)

    def fails(self, status, pattern, *arguments, **options):
        with self.assertRaisesRegex(Failure, pattern) as caught:
            self.launch(*arguments, **options)
        self.assertEqual(caught.exception.args[0], status)

    def test_every_thread_runs_once(self):
        for seed in (0, 1):
            got = self.launch("positions", "i", [0] * 720, grid=(2, 3, 4), block=(5, 3, 2), seed=seed)
            self.assertEqual(got, list(range(720)))

    def test_math_library(self):
        functions = [
            math.sin,
            math.cos,
            math.exp,
            math.log,
            math.tanh,
            math.erf,
            lambda v: v**v,
            math.sqrt,
            math.atan,
            lambda v: 1 / v,
            lambda v: v ** (1 / 3),
            math.lgamma,
        ]
        inputs = [i / 8 for i in range(1, 129)]
        for name, code, tolerance in (("math32", "f", 1e-6), ("math64", "d", 1e-13)):
            results = self.launch(name, code, [v for v in inputs for _ in functions], block=len(inputs))
            for got, wanted in zip(results, (function(v) for v in inputs for function in functions)):
                self.assertAlmostEqual(got, wanted, delta=tolerance * abs(wanted))

    def test_carry_chains(self):
        rng = random.Random(2)
        pairs = [(rng.getrandbits(128), rng.getrandbits(bits) + 1) for bits in range(1, 128)]
        halves = [half for pair in pairs for value in pair for half in divmod(value, 1 << 64)[::-1]]
        got = self.launch("divide128", "Q", halves, block=len(pairs))
        self.assertEqual([high << 64 | low for low, high in zip(got[::4], got[1::4])], [a // b for a, b in pairs])

    def test_barriers_in_a_called_function(self):
        os.environ["SOFTGPU_RACECHECK"] = "2"
        for seed in (0, 1):
            got = self.launch("sum", "i", range(256), grid=2, block=128, shared=512, seed=seed)
            self.assertEqual(got, [sum(range(128))] * 128 + [sum(range(128, 256))] * 128)

    def test_warp_operations(self):
        wanted = []
        for t in range(64):
            ballot = sum(1 << lane for lane in range(32) if (t // 32 * 32 + lane) % 3 == 0)
            wanted += [
                t + 3 * (t % 16 < 13),
                t - 2 * (t % 32 > 1),
                t ^ 5,
                t // 8 * 8 + 1,
                ballot,
                15 << t % 32 // 4 * 4,
                13,
                0xAAAAAAAA * (t % 2),
                1 + t // 32,
            ]
        for seed in (0, 1):
            self.assertEqual(self.launch("collectives", "I", [0] * len(wanted), block=64, seed=seed), wanted)

    def test_calls_and_address_spaces(self):
        self.assertEqual(self.launch("calls", "i", [0] * 8, n=3), [55, 20, 13, 13, 21, 22, 5, -9])

    def test_atomics(self):
        self.assertEqual(self.launch("add_halves", "e", [0, 1, 0.5], block=64), [24, 25, 0.5])
        self.assertEqual(self.launch("add_floats", "f", [0, 1e-40])[0], 0)  # subnormals flush

    def test_seed_decides_the_order(self):
        values = [0] + [(-1.7) ** (i % 31) for i in range(256)]
        totals = [self.launch("add_floats", "f", values, grid=4, block=64, seed=seed)[0] for seed in (1, 1, 2, 3, 4)]
        self.assertEqual(totals[0], totals[1])
        self.assertGreater(len(set(totals)), 2)

    def test_threads_that_poll_make_progress(self):
        for seed in (0, 1):
            self.assertEqual(self.launch("locked_count", "i", [0, 0], grid=2, block=40, seed=seed), [0, 80])
            self.assertEqual(self.launch("relay", "i", [0], grid=3, block=40, seed=seed), [120])

    def test_printf(self):
        with tempfile.TemporaryFile() as file:
            saved = os.dup(1)
            os.dup2(file.fileno(), 1)
            try:
                self.launch("print", "i", [0], n=-7)
            finally:
                os.dup2(saved, 1)
                os.close(saved)
            file.seek(0)
            self.assertEqual(file.read(), b"-7  1.50 text 1099511627776%\n")

    def test_bad_addresses(self):
        message = r"write .* 0x\w+ .*write_at, block \(0,0,0\), thread \(4,0,0\)"
        self.fails(ILLEGAL_ADDRESS, message, "write_at", "i", [0] * 4, block=5)
        self.fails(ILLEGAL_ADDRESS, "offset -4 of 16 bytes", "write_at", "i", [0] * 4, n=-1)
        self.fails(ILLEGAL_ADDRESS, "near no allocation", "write_at", "i", [0] * 4, n=1 << 20)
        self.fails(ILLEGAL_ADDRESS, "offset 4 of 6 bytes", "misaligned", "b", [0] * 6, n=4)
        self.fails(MISALIGNED_ADDRESS, "misaligned", "misaligned", "b", [0] * 8, n=2)
        self.fails(ILLEGAL_ADDRESS, "shared read", "read_shared", "i", [0], n=4, shared=16)
        self.fails(ILLEGAL_ADDRESS, "local read", "read_local", "i", [0], n=64)

    def test_fresh_memory_is_poisoned(self):
        self.assertEqual(self.launch("read_shared", "i", [0], n=3, shared=16), [-1])
        self.assertEqual(self.launch("read_local", "i", [0], n=3), [-1])

    def test_missing_barrier_changes_results(self):
        self.assertEqual(
            len({tuple(self.launch("reverse", "i", [0] * 32, block=32, seed=seed)) for seed in range(4)}), 4
        )

    def test_race_check(self):
        os.environ["SOFTGPU_RACECHECK"] = "1"
        for seed in range(4):
            for n, block in ((0, 32), (1, 64)):
                self.fails(LAUNCH_FAILED, "shared memory race", "reverse", "i", [0] * 64, n=n, block=block, seed=seed)
            for n, block in ((1, 32), (2, 64)):
                got = self.launch("reverse", "i", [0] * block, n=n, grid=2, block=block, seed=seed)
                self.assertEqual(got, list(range(block))[::-1])
        os.environ["SOFTGPU_RACECHECK"] = "2"
        self.fails(LAUNCH_FAILED, "global memory race", "lost_update", "i", [0] * 8, n=4, grid=2, block=4)
        self.assertEqual(self.launch("lost_update", "i", [0] * 8, n=8, grid=2, block=4), [1] * 8)
        self.assertEqual(self.launch("add_floats", "f", [1] * 9, grid=2, block=4)[0], 9)

    def test_deadlocks(self):
        self.fails(LAUNCH_FAILED, "deadlock", "two_barriers", "i", [0], block=64)
        self.fails(LAUNCH_FAILED, "deadlock", "warp_against_block", "i", [0], block=32)

    def test_assert_and_trap(self):
        self.fails(ASSERT, "n == 0", "check", "i", [0], n=1)
        self.fails(LAUNCH_FAILED, "trap", "check", "i", [0], n=2)
        self.launch("check", "i", [0], n=0)


class DebugKernels(Kernels):
    """The same kernels with nothing inlined and every address generic."""

    flags = ("-G",)


if __name__ == "__main__":
    unittest.main()
