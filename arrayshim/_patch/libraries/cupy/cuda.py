"""The constants that ``cupy.cuda`` and ``cupy.cuda.runtime`` had."""

from cupy_backends.cuda.api import driver

cusolver_enabled = True
errorMemoryAllocation = 2
errorInvalidValue = 1 if driver.get_build_version() >= 10010 else 11  # CUDA 10.1 renumbered it
