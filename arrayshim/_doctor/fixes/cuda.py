"""For a GPU library that does not fit the driver, the toolkit or the card."""

import re
from typing import List, Optional

from ..facts import Facts, dotted, numbers, split_path
from ..tables import OLDEST_DRIVER, row
from . import commands, wheels
from .driver import install_the_driver
from .numpy_version import numpy_limit


def install_numba_cuda(facts: Facts) -> List[str]:
    """Its extras bring a compiler, whose PTX the driver can read only if it is no newer."""
    choice = wheels.choose(facts)  # whose CUDA suits the cards, and any CuPy that is here
    newest = min(numbers(facts.driver.cuda) or (12, 9), choice.wheel.cuda[1] if choice else (12, 9))
    if newest < (12,) or numbers(facts.python.version) < (3, 10):
        return [f"Install the whole of a CUDA toolkit no newer than {dotted(newest)}, and set CUDA_HOME to its folder."]
    numpy = numpy_limit(facts, but="numba-cuda")
    advice = "Install NVIDIA's CUDA target for Numba, with a compiler that suits this driver:"
    if commands.is_condas(facts, facts.package("numba")):
        return [advice, *commands.conda(facts, "install", "numba-cuda", f"cuda-version<={dotted(newest)}", *numpy)]
    toolkit = f"cuda-toolkit<{newest[0]}.{newest[1] + 1}"
    return [advice, *commands.pip(facts, "install", "--upgrade", f"numba-cuda[cu{newest[0]}]", toolkit, *numpy)]


def match_driver(facts: Facts, module: str, error: str) -> List[str]:
    needed = max(wheels.needed_cuda(facts, "cupy"), wheels.needed_cuda(facts, module))
    oldest = row(OLDEST_DRIVER, needed)[facts.system.name == "Windows" or facts.system.wsl] if needed else ""
    lines = [f"The driver must be {oldest} or newer." if oldest else "The driver must be newer."]
    lines += install_the_driver(facts)
    choice = wheels.choose(facts)
    if facts.cupy_packages and choice and choice.wheel != wheels.installed_wheel(facts):
        lines += ["Or keep the driver, and install a CuPy that it can run:", *wheels.install_cupy(facts, choice)]
    elif module == "numba.cuda" and numbers(facts.driver.cuda) >= (12,):
        lines += ["Or keep the driver.", *install_numba_cuda(facts)]
    return lines


def match_ptx(facts: Facts, module: str, error: str) -> List[str]:
    if module == "numba.cuda":
        return [*install_numba_cuda(facts), "Or update the driver."]
    if "CUPY_COMPILE_WITH_PTX" in facts.variables:
        return ["Update the driver, or let CuPy make machine code:", *commands.unset(facts, "CUPY_COMPILE_WITH_PTX")]
    advice = f"Use a toolkit no newer than CUDA {dotted(numbers(facts.driver.cuda))}, or update the driver."
    return [advice, *install_the_driver(facts)]


def match_card(facts: Facts, module: str, error: str) -> List[str]:
    if module != "cupy":
        return install_numba_cuda(facts)
    choice = wheels.choose(facts)
    if choice and wheels.is_installed(facts, choice):
        return [
            f"This CuPy suits the card, but its toolkit does not. Install {wheels.toolkit_of(facts, choice.wheel)}."
        ]
    return ["Install the CuPy that suits this card and driver:", *wheels.install_cupy(facts, choice)]


def find_library(facts: Facts, module: str, error: str) -> List[str]:
    named = re.findall(r"lib\w+\.so(?:\.\d+)+|\w+64_[\d_]+\.dll", error)
    folder = next((folder for folder, name in map(split_path, facts.toolkit) if name in named), None)
    advice = "The library is on this machine, where the loader does not look:"
    if folder and facts.system.name == "Windows":  # Python no longer looks for a DLL on PATH, but CuPy looks here
        root = re.sub(r"\\bin(\\.*)?$", "", folder)
        if root != facts.variables.get("CUDA_PATH"):
            return [advice, *commands.assign(facts, "CUDA_PATH", root)]
    elif folder and folder not in facts.variables.get("LD_LIBRARY_PATH", "").split(":"):
        return [advice, *commands.assign(facts, "LD_LIBRARY_PATH", folder, before_the_rest=True)]
    return complete_toolkit(facts, module, error)


def complete_toolkit(facts: Facts, module: str, error: str) -> List[str]:
    root = _folder_of_a_whole_toolkit(facts)
    for variable in ("CUDA_HOME", "CUDA_PATH"):
        value = facts.variables.get(variable)
        if value and root and not any(path.startswith(value.rstrip("/\\")) for path in facts.toolkit):
            advice = f"{variable} must be the one folder of a toolkit, and is not:"
            return [advice, *commands.assign(facts, variable, root)]
    if module != "cupy":
        return install_numba_cuda(facts)
    choice, present = wheels.choose(facts), wheels.installed_wheel(facts)
    if choice and choice.wheel != present:
        return ["Install the CuPy that suits this machine:", *wheels.install_cupy(facts, choice)]
    if choice and choice.major >= 14:
        return ["Install the toolkit as wheels:", *commands.pip(facts, "install", f"{choice.wheel.name}[ctk]>=14")]
    if present is None:
        return []
    return [
        f"Install the whole of {wheels.toolkit_of(facts, present)}, and set CUDA_PATH to its folder.",
        "Every version is at https://developer.nvidia.com/cuda-toolkit-archive",
    ]


def _folder_of_a_whole_toolkit(facts: Facts) -> Optional[str]:
    found = (re.match(r"(.+)[\\/]nvvm[\\/](lib64|bin)[\\/]", path) for path in facts.toolkit)
    return next((each.group(1) for each in found if each and "site-packages" not in each.group(1)), None)


def suspect_the_card(facts: Facts, module: str, error: str) -> List[str]:
    has_watchdog = facts.system.name == "Windows" or facts.system.wsl
    return [
        "The doctor's own small kernels faulted, so the cause is not in your program. Reboot, and update the driver. "
        "If it persists, look at the card's temperature, power and error counts:",
        "    nvidia-smi -q -d TEMPERATURE,POWER,ECC",
        *(["Windows's display watchdog (TDR) also ends kernels in this way."] if has_watchdog else []),
    ]


def free_memory(facts: Facts, module: str, error: str) -> List[str]:
    return ["The doctor's own arrays are small. See which processes hold the memory:", "    nvidia-smi"]
