"""The names of NumPy's that SciPy's top module also had."""

from ...old_code.rows import Name, aliases, moved

_UNTIL_1_11 = """
AxisError ComplexWarning DataSource False_ Inf Infinity ModuleDeprecationWarning NAN NINF NZERO NaN PINF PZERO
RankWarning ScalarType TooHardError True_ VisibleDeprecationWarning absolute add alen all allclose alltrue amax amin
angle any append apply_along_axis apply_over_axes arange arccosh arcsinh arctan arctan2 argmax argmin argpartition
argsort argwhere around array array2string array_equal array_equiv array_repr array_split array_str asanyarray asarray
asarray_chkfinite ascontiguousarray asfarray asfortranarray asmatrix asscalar atleast_1d atleast_2d atleast_3d average
bartlett base_repr binary_repr bincount bitwise_and bitwise_not bitwise_or bitwise_xor blackman block bmat bool8 bool_
broadcast broadcast_arrays broadcast_shapes broadcast_to busday_count busday_offset busdaycalendar byte byte_bounds
bytes0 bytes_ c_ can_cast cast cbrt cdouble ceil cfloat character chararray choose clip clongdouble clongfloat
column_stack common_type compare_chararrays complex128 complex256 complex64 complex_ complexfloating compress
concatenate conj conjugate convolve copy copysign copyto corrcoef correlate cos cosh count_nonzero cov cross csingle
cumprod cumproduct cumsum datetime64 datetime_as_string datetime_data deg2rad degrees delete diag diag_indices
diag_indices_from diagflat diagonal diff digitize divide divmod dot double dsplit dstack dtype e ediff1d einsum
einsum_path empty empty_like equal errstate euler_gamma exp exp2 expand_dims expm1 extract eye fabs fill_diagonal finfo
fix flatiter flatnonzero flexible flip fliplr flipud float128 float16 float32 float64 float_ float_power floating floor
floor_divide fmax fmin fmod format_float_positional format_float_scientific format_parser frexp frombuffer fromfile
fromfunction fromiter frompyfunc fromregex fromstring full full_like gcd generic genfromtxt geomspace get_include
get_printoptions getbufsize geterr geterrcall gradient greater greater_equal half hamming hanning heaviside histogram
histogram2d histogram_bin_edges histogramdd hsplit hstack hypot i0 identity iinfo imag in1d index_exp indices inexact
inf info infty inner insert int0 int16 int32 int64 int8 int_ intc integer interp intersect1d intp invert is_busday
isclose iscomplex iscomplexobj isfinite isfortran isin isinf isnan isnat isneginf isposinf isreal isrealobj isscalar
issctype issubclass_ issubdtype issubsctype iterable ix_ kaiser kron lcm ldexp left_shift less less_equal lexsort
linspace little_endian load loadtxt log1p logaddexp logaddexp2 logical_and logical_not logical_or logical_xor logspace
longcomplex longdouble longfloat longlong mask_indices mat matmul matrix maximum maximum_sctype may_share_memory mean
median memmap meshgrid mgrid min_scalar_type minimum mintypecode mod modf moveaxis msort multiply nan nan_to_num
nanargmax nanargmin nancumprod nancumsum nanmax nanmean nanmedian nanmin nanpercentile nanprod nanquantile nanstd nansum
nanvar nbytes ndarray ndenumerate ndim ndindex nditer negative nested_iters newaxis nextafter nonzero not_equal number
obj2sctype object0 object_ ogrid ones ones_like outer packbits pad partition percentile pi piecewise place poly poly1d
polyadd polyder polydiv polyfit polyint polymul polysub polyval positive printoptions prod product promote_types ptp put
put_along_axis putmask quantile r_ rad2deg radians ravel ravel_multi_index real real_if_close recarray reciprocal record
remainder repeat require reshape resize result_type right_shift rint roll rollaxis roots rot90 round_ row_stack s_
safe_eval save savetxt savez savez_compressed sctype2char sctypeDict sctypes searchsorted select set_printoptions
setbufsize setdiff1d seterr seterrcall setxor1d shape shares_memory short sign signbit signedinteger sin sinc single
singlecomplex sinh size sometrue sort sort_complex spacing split square squeeze stack std str0 str_ string_ subtract sum
swapaxes take take_along_axis tan tanh tensordot tile timedelta64 trace transpose trapz tri tril tril_indices
tril_indices_from trim_zeros triu triu_indices triu_indices_from true_divide trunc typecodes typename ubyte ufunc uint
uint0 uint16 uint32 uint64 uint8 uintc uintp ulonglong unicode_ union1d unique unpackbits unravel_index unsignedinteger
unwrap ushort vander var vdot vectorize void void0 vsplit vstack where zeros zeros_like
"""

ROWS = [
    *(
        Name(f"scipy.{name}", last, f"numpy.{name}", f".old_numpy.{name}")
        for last, names in (("1.5", "long typeDict unicode"), ("1.11", _UNTIL_1_11))
        for name in names.split()
    ),
    # These gave complex results where NumPy's own give NaN.
    *moved("1.11", "scipy", "numpy.emath", "arccos arcsin arctanh log log10 log2 logn power sqrt"),
    *moved("1.11", "scipy", "numpy.random", "rand randn"),
    *moved("1.8", "scipy", "numpy", "char ctypeslib emath ma random rec"),
    *aliases("1.8", "scipy", math="math"),
    *aliases("1.11", "scipy", ifft="numpy.fft.ifft", show_numpy_config="numpy.show_config"),
]
