"""Serves the private names that pickles hold, wherever the code has moved since."""

import importlib
import sys
from types import ModuleType

# For each private module that a pickle may name: where each of its classes and functions is found today.
# Rows are never removed. A module whose names point to itself still exists, and serves them itself.
OLD_NAMES = {
    "arrayshim._debug": {"debug_mode": "arrayshim._debug"},
    "arrayshim._errors": dict.fromkeys(["IndexTypeError", "LengthsError"], "arrayshim._base.errors"),
    "arrayshim._patch": dict.fromkeys(["patch", "patch_thinc", "unpatch", "unpatch_thinc"], "arrayshim._patch"),
    "arrayshim._patch.repairs": {},
    "arrayshim._patch.repairs.gpu_access": {"GpuUnavailable": "arrayshim._patch.legacy_thinc.errors"},
    "arrayshim._patch.report": {
        "Outcome": "arrayshim._patch.engine.report",
        "PatchReport": "arrayshim._patch.results",
        "Report": "arrayshim._patch.results",
    },
    "arrayshim._registry": {"available_backends": "arrayshim"},
    "arrayshim._settings": dict.fromkeys(["set_backend", "use_backend"], "arrayshim"),
    "arrayshim._which": {"Choice": "arrayshim._core.registry", "which": "arrayshim"},
    "arrayshim.ops._eigh": {"NonFiniteMatrixError": "arrayshim.ops._eigh"},
}


class _OldModule(ModuleType):
    """A module that is gone. It imports a name's new home only when the name is asked for."""

    def __getattr__(self, name: str) -> object:
        home = OLD_NAMES[self.__name__].get(name)
        if home is None:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(home), name)


def serve_old_modules() -> None:
    """Make the modules that are gone importable. Python imports ``arrayshim`` before it looks for any of them."""
    for module, homes in OLD_NAMES.items():
        if module not in homes.values():
            sys.modules[module] = _OldModule(module)
