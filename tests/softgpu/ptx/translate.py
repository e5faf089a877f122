"""Translates a PTX module to a shared library that runs on the CPU: translate.py IN.ptx OUT.so

The compiled runtime is kept beside OUT.so, for the next translation to use. With an output name
that ends in .c, this writes the generated C instead of compiling it. With --metered first, the library also
counts each launch's work.
"""

import os
import subprocess
import sys
import zlib

HERE = os.path.dirname(os.path.abspath(__file__))
RUNTIME = os.path.join(HERE, "runtime")
sys.dont_write_bytecode = not sys.pycache_prefix  # never into the source folder
sys.path.insert(0, HERE)

from cmodule import generate  # noqa: E402
from ptxparse import PTXError, parse  # noqa: E402

FLAGS = [
    "-pipe",
    "-fPIC",
    "-fvisibility=hidden",
    "-fwrapv",
    "-fno-strict-aliasing",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fno-stack-protector",
    "-I",
    RUNTIME,
]


def processor_flags():
    """Hardware fma and rounding where there is any; libm gives the same results, more slowly."""
    try:
        with open("/proc/cpuinfo") as file:
            return ["-mfma"] if " fma " in file.read(4096) else []
    except OSError:
        return []


def gcc(arguments, source):
    if subprocess.run(["gcc", "-x", "c", "-", "-x", "none"] + FLAGS + arguments, input=source.encode()).returncode:
        sys.exit("translate.py: gcc failed")


def runtime_object(flags, folder):
    """The compiled runtime, built once for each version of its sources."""
    paths = sorted(os.path.join(RUNTIME, name) for name in os.listdir(RUNTIME) if name.endswith((".c", ".h")))
    checksum = zlib.crc32(repr(FLAGS + flags).encode())
    for path in paths + [os.path.join(HERE, os.pardir, "softgpu.h")]:
        with open(path, "rb") as file:
            checksum = zlib.crc32(file.read(), checksum)
    built = os.path.join(folder, "runtime-%08x.o" % checksum)
    if not os.path.exists(built):
        partial = "%s.%d" % (built, os.getpid())
        source = "".join('#include "%s"\n' % os.path.basename(path) for path in paths if path.endswith(".c"))
        gcc(flags + ["-O2", "-c", "-o", partial], source)
        os.replace(partial, built)
    return built


def main(source_path, output_path, metered):
    with open(source_path, encoding="latin-1") as file:
        text = file.read()
    try:
        source = generate(parse(text), metered)
    except PTXError as error:
        sys.exit("%s: %s" % (source_path, error))
    if metered:  # so that the meter can ask ptxas about the kernels
        source += '\nconst char sg_ptx_file[]="%s";\n' % os.path.basename(source_path)
    if output_path.endswith(".c"):
        with open(output_path, "w") as file:
            file.write(source)
        return
    flags = processor_flags() + ["-DSG_METERED"] * metered
    options = ["-O1", "-w", "-ffreestanding", "-fno-asynchronous-unwind-tables", "-shared", "-Wl,-Bsymbolic"]
    runtime = runtime_object(flags, os.path.dirname(os.path.abspath(output_path)))
    gcc(flags + options + [runtime, "-lm", "-o", output_path], source)


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1:-2] not in ([], ["--metered"]):
        sys.exit(__doc__)
    main(*sys.argv[-2:], metered=len(sys.argv) == 4)
