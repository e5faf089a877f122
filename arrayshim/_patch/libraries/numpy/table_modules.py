"""The modules that NumPy has lost, and the names that its other modules have."""

from typing import List

from ...old_code.rows import MISSING, Name, aliases, defined, module
from . import table_changes
from .table_names import TOP

_AT_TOP = {row.name[len("numpy.") :]: row for row in TOP}
_STAND_INS = {row.name: row.source for row in table_changes.ROWS}


def _also_in(owner: str, names: str, last: str = "") -> List[Name]:
    """Return rows for removed names of the top module that another module had too."""
    rows = map(_AT_TOP.__getitem__, names.split())
    return [
        Name(
            owner + row.name[len("numpy") :],
            last or row.last,
            row.successor,
            row.source,
            False,
            row.why_not,
            "",
            MISSING,
        )
        for row in rows
    ]


def _moved(last: str, owner: str, new_owner: str, names: str) -> List[Name]:
    """Return rows for moved names. One whose meaning has changed too gets its stand-in."""
    paths = {name: f"{new_owner}.{name}" for name in names.split()}
    return [Name(f"{owner}.{name}", last, path, _STAND_INS.get(path, path)) for name, path in paths.items()]


def _private(last: str, owner: str, source: str, names: str) -> List[Name]:
    """Return rows for names that only a private module has today."""
    return [Name(f"{owner}.{name}", last, "", f"{source}.{name}") for name in names.split()]


_TYPES = "cast cfloat clongfloat complex_ find_common_type float_ longcomplex longfloat nbytes"
_TYPES += " singlecomplex string_ unicode_"
_SIZED_TYPES = "bool8 bytes0 int0 object0 str0 uint0 void0"
_TYPE_TESTS = "issctype obj2sctype sctype2char"
_REDUCTIONS = "alen alltrue cumproduct product rank round_ sometrue"
_NUMERIC = f"{_TYPES} {_TYPE_TESTS} {_REDUCTIONS} Inf Infinity NINF NZERO NaN PZERO infty maximum_sctype"
_FINANCIAL = "fv ipmt irr mirr nper npv pmt ppmt pv rate"
_TEXT_READERS = "loads mafromtxt ndfromtxt recfromcsv recfromtxt"
_UTILITIES = "byte_bounds deprecate deprecate_with_doc issubclass_ issubsctype lookfor safe_eval source who"
_MADE_PRIVATE = (
    "arraypad arraysetops arrayterator function_base histograms index_tricks nanfunctions polynomial "
    "shape_base twodim_base type_check ufunclike utils"
)

_CORE = [
    *(
        module("1.26", f"numpy.core.{name}", "numpy", f"numpy._core.{name}")
        for name in ("_asarray", "_exceptions", "_methods", "_type_aliases", "_ufunc_config")
    ),
    module("1.26", "numpy.core.memmap", "numpy", "."),
    *_moved("1.26", "numpy.core.memmap", "numpy", "memmap"),
    *_moved("1.26", "numpy.core", "numpy._core", "defchararray"),  # it now needs an import of its own
    module("1.26", "numpy.core.umath_tests", "numpy.einsum", "numpy._core._umath_tests"),
    *aliases("1.26", "numpy.core", char="numpy.char", rec="numpy.rec", chararray="numpy.char.chararray"),
    *_also_in("numpy.core", f"{_NUMERIC} MAXDIMS NAN PINF compare_chararrays fastCopyAndTranspose format_parser"),
    *_also_in("numpy.core", _SIZED_TYPES, "1.23"),
    *_also_in("numpy.core", "AxisError ComplexWarning TooHardError", "1.24"),
    *_also_in("numpy.core.fromnumeric", _REDUCTIONS),
    *_also_in("numpy.core.numeric", f"{_NUMERIC} ComplexWarning fastCopyAndTranspose sctypes"),
    *_also_in("numpy.core.numerictypes", _TYPES),
    *_also_in("numpy.core.numerictypes", "maximum_sctype", "2.4"),
    *_also_in("numpy.core.numerictypes", _SIZED_TYPES, "1.23"),
]

_LIB = [
    *(module("1.26", f"numpy.lib.{name}", "numpy", f"numpy.lib._{name}_impl") for name in _MADE_PRIVATE.split()),
    module("1.19", "numpy.lib.financial", "numpy_financial", ".financial"),
    *_moved(
        "1.26",
        "numpy.lib",
        "numpy",
        "angle append apply_along_axis apply_over_axes array_split asarray_chkfinite average bartlett bincount "
        "blackman broadcast_arrays broadcast_shapes broadcast_to c_ column_stack common_type copy corrcoef cov delete "
        "diag diag_indices diag_indices_from diagflat diff digitize dsplit dstack ediff1d emath expand_dims extract "
        "eye fill_diagonal fix flip fliplr flipud fromregex genfromtxt get_include gradient hamming hanning histogram "
        "histogram2d histogram_bin_edges histogramdd hsplit i0 imag index_exp info insert interp intersect1d "
        "iscomplex iscomplexobj isin isneginf isposinf isreal isrealobj issubdtype iterable ix_ kaiser kron load "
        "loadtxt mask_indices median meshgrid mgrid mintypecode nan_to_num nanargmax nanargmin nancumprod nancumsum "
        "nanmax nanmean nanmedian nanmin nanpercentile nanprod nanquantile nanstd nansum nanvar ndenumerate ndindex "
        "ogrid packbits pad percentile piecewise place poly poly1d polyadd polyder polydiv polyfit polyint polymul "
        "polysub polyval put_along_axis quantile r_ ravel_multi_index real real_if_close roots rot90 s_ save savetxt "
        "savez savez_compressed select setdiff1d setxor1d show_runtime sinc sort_complex split take_along_axis tile "
        "tri tril tril_indices tril_indices_from trim_zeros triu triu_indices triu_indices_from typename union1d "
        "unique unpackbits unravel_index unwrap vander vectorize vsplit",
    ),
    *_also_in("numpy.lib", f"{_FINANCIAL} {_TEXT_READERS} {_UTILITIES} DataSource RankWarning asfarray asscalar"),
    *_also_in("numpy.lib", "disp get_array_wrap in1d msort row_stack trapz", "1.26"),
    *_also_in("numpy.lib", "math", "2.4"),
    *defined("1.15", "numpy.lib.arraypad", "functions", _validate_lengths="numpy.broadcast_to"),
    *_also_in("numpy.lib.arraysetops", "in1d", "1.26"),
    *_also_in("numpy.lib.function_base", "add_docstring add_newdoc disp msort trapz", "1.26"),
    *_also_in("numpy.lib.npyio", _TEXT_READERS),
    *_also_in("numpy.lib.shape_base", "get_array_wrap row_stack", "1.26"),
    *_also_in("numpy.lib.type_check", "asfarray asscalar"),
    *_also_in("numpy.lib.utils", _UTILITIES),
    *_moved(
        "1.26", "numpy.lib.npyio", "numpy", "fromregex genfromtxt load loadtxt save savetxt savez savez_compressed"
    ),
    *_moved("1.26", "numpy.lib.shape_base", "numpy", "vstack"),
    *_moved("1.26", "numpy.lib.stride_tricks", "numpy", "broadcast_arrays broadcast_shapes broadcast_to"),
    *_moved("1.26", "numpy.lib.utils", "numpy", "issubdtype"),
    *_private("1.26", "numpy.lib.npyio", "numpy.lib._npyio_impl", "BagObj zipfile_factory"),
    *_private("1.26", "numpy.lib.stride_tricks", "numpy.lib._stride_tricks_impl", "DummyArray _broadcast_shape"),
    *_private(
        "2.2",
        "numpy.lib.format",
        "numpy.lib._format_impl",
        "_check_version _filter_header _read_array_header _read_bytes _write_array_header",
    ),
]

_TESTING = [
    module("1.17", "numpy.testing.decorators", "pytest.mark", ".decorators"),
    module("1.17", "numpy.testing.nosetester", "pytest", ".testing"),
    Name("numpy.testing.dec", "1.24", "pytest.mark", ".decorators"),
    module("1.24", "numpy.testing.utils", "numpy.testing", "numpy.testing._private.utils"),
    *defined("1.24", "numpy.testing", "testing", Tester="pytest", raises="pytest.raises", run_module_suite="pytest"),
    *defined("1.24", "numpy.testing.utils", "testing", raises="pytest.raises"),
]

ROWS = [
    *_CORE,
    *_LIB,
    *_TESTING,
    module("1.16", "numpy.fft.fftpack", "numpy.fft", "numpy.fft._pocketfft"),
    *aliases("1.17", "numpy.ma", rank="numpy.ma.ndim"),
    *aliases("1.19", "numpy.ctypeslib", ctypes_load_library="numpy.ctypeslib.load_library"),
    # Pickles of a Generator name these.
    *(
        module("1.17", f"numpy.random.{name}", "numpy.random", f"numpy.random._{name}")
        for name in ("generator", "mt19937", "pcg64", "philox", "sfc64")
    ),
    module("1.24", "numpy.dual", "numpy.linalg and numpy.fft", "."),
    *_moved("1.24", "numpy.dual", "numpy", "i0"),
    *_moved("1.24", "numpy.dual", "numpy.fft", "fft fft2 fftn ifft ifft2 ifftn"),
    *_moved(
        "1.24", "numpy.dual", "numpy.linalg", "cholesky det eig eigh eigvals eigvalsh inv lstsq norm pinv solve svd"
    ),
    *_also_in("numpy.matlib", f"{_NUMERIC} NAN PINF asfarray asscalar in1d mat row_stack trapz"),
    *_also_in("numpy.matrixlib", "mat"),
    *_also_in("numpy.matrixlib.defmatrix", "mat"),
    module("2.2", "numpy.compat", "Python's own str, bytes and os", ".compat")._replace(loaded_until="1.26"),
    module("2.2", "numpy.compat.py3k", "Python's own str, bytes and os", ".compat"),
    *_moved("2.3", "numpy.polynomial.polyutils", "numpy.exceptions", "RankWarning"),
    module("2.3", "numpy.fft.helper", "numpy.fft", "numpy.fft._helper"),
    module("2.3", "numpy.linalg.linalg", "numpy.linalg", "numpy.linalg._linalg"),
]
