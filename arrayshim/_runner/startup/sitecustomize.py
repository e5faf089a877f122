"""Run by every Python that ``python -m arrayshim run`` starts. Any version must parse it, so it has no annotations.

arrayshim is loaded only as the first of the libraries that it repairs is, or as one of Python's removed names is
asked for. So other Pythons start no later.
"""

import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))
_LIBRARIES = "numpy scipy numba cupy torch torch_scatter pandas chainer thinc spacy arrayshim".split()  # noqa: SIM905
_NEED_IT_AT_ONCE = ("ARRAYSHIM_DEBUG", "_ARRAYSHIM_RUN_REPORT", "_ARRAYSHIM_RUN_OLD")


def _run_the_sitecustomize_that_this_one_hides():
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if getattr(error, "name", __name__) != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


class _Finder:
    def find_spec(self, name, path=None, target=None):
        if name == "torch_scatter" or name in _aliases.get("", ()):  # if it is missing, there is no loader to wait in
            __import__("arrayshim")
            return _first_spec([each for each in sys.meta_path if each is not self], name, path, target)
        if name not in _LIBRARIES and name not in _aliases:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :] if self in sys.meta_path else []
        spec = _first_spec(later, name, path, target)
        if spec is None and name == "arrayshim":  # it gets this copy, and none of the packages beside it
            from importlib.machinery import PathFinder

            spec = PathFinder.find_spec(name, [os.path.normpath(os.path.join(_HERE, "..", "..", ".."))])
        if spec is not None and hasattr(spec.loader, "exec_module"):
            loader = _OwnLoader if name == "arrayshim" else _LibraryLoader if name in _LIBRARIES else _PythonLoader
            spec.loader = loader(spec.loader)
        return spec


def _first_spec(finders, name, path, target):
    for finder in finders:
        spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
        if spec is not None:
            return spec
    return None


class _Loader:
    def __init__(self, loader):
        self._loader = loader

    def __getattr__(self, name):
        return getattr(self._loader, name)


class _LibraryLoader(_Loader):
    def create_module(self, spec):
        import importlib.util

        __import__("arrayshim")
        spec.loader = self._loader = importlib.util.find_spec(spec.name).loader  # now with the patch's hook
        return self._loader.create_module(spec)


class _OwnLoader(_Loader):
    def exec_module(self, module):
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _start()


class _PythonLoader(_Loader):
    def exec_module(self, module):
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _wait_for_aliases(module.__spec__.name)


def _wait_for_aliases(owner):
    """Start the patch if one of a module's removed names is asked for."""
    module, names = sys.modules[owner], _aliases.get(owner)
    if not names or sys.version_info < (3, 7):
        return
    own = dict((name, vars(module).get(name)) for name in ("__getattr__", "__dir__"))  # noqa: C402

    def __getattr__(name):
        if name in names:
            __import__("arrayshim")
            if not _aliases:
                return getattr(module, name)
        return own["__getattr__"](name) if own["__getattr__"] else getattr(type(sys)(owner), name)

    module.__getattr__ = __getattr__
    module.__dir__ = own["__dir__"] or (lambda: [name for name in vars(module) if own.get(name, True)])
    _waiting.append((module, own))


def _start():
    from arrayshim._runner import child

    if _FINDER in sys.meta_path:
        _aliases.clear()
        for module, own in _waiting:
            for name, value in own.items():
                setattr(module, name, value) if value else delattr(module, name)
        del _waiting[:]
        child.start()
        sys.meta_path.remove(_FINDER)


def _explain_failure():
    """Python has printed the traceback by now, and nothing here can change the exit status."""
    error, traceback = getattr(sys, "last_value", None), getattr(sys, "last_traceback", None)
    if isinstance(error, Exception) and traceback and traceback.tb_frame.f_back is None and not hasattr(sys, "ps1"):
        from arrayshim._runner.failure import explain

        explain(error, traceback)


def _prepare():
    sys.meta_path.insert(0, _FINDER)
    was_imported = "atexit" in sys.modules
    __import__("atexit").register(_explain_failure)
    if not was_imported and sys.version_info >= (3, 10):
        del sys.modules["atexit"]
    for alias in os.environ.get("_ARRAYSHIM_RUN_ALIASES", "").split():
        owner, _, name = alias.split(":")[0].rpartition(".")
        if sys.version_info[1] > int(alias.rpartition(".")[2]):
            _aliases.setdefault(owner, []).append(name)
    if any(map(os.environ.get, _NEED_IT_AT_ONCE)) or any(name in sys.modules for name in _LIBRARIES):
        _start()
    for owner in [owner for owner in _aliases if owner in sys.modules]:
        _wait_for_aliases(owner)


_FINDER = _Finder()
_aliases, _waiting = {}, []
_this_module = sys.modules[__name__]  # Python 2 empties a module once it has left sys.modules
sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != _HERE]
try:
    _run_the_sitecustomize_that_this_one_hides()
finally:
    if sys.version_info >= (3, 6):  # noqa: UP036
        _prepare()
