"""The library's own exceptions and warnings."""


class BackendUnavailable(RuntimeError):
    """A backend was asked for and cannot run here. The message gives the reason."""

    __module__ = "arrayshim"


class NonFiniteError(ValueError):
    """An op that needs finite numbers met NaN or inf. From ``eigh`` it is also a ``LinAlgError``."""

    __module__ = "arrayshim"


class FallbackWarning(RuntimeWarning):
    """A GPU backend had to compute on the host."""

    __module__ = "arrayshim"


class LengthsError(ValueError, IndexError):
    """Lengths that do not fit the rows. thinc raises either base, so callers catch either."""


class IndexTypeError(TypeError, IndexError):
    """An index that is no integer. NumPy raises either base, so callers catch either."""
