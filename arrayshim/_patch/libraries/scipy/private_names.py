"""The modules that SciPy made private or removed, and the names that their deprecated shells no longer give."""

from typing import List

from ...old_code.rows import Name, aliases, defined, module, moved


def _hidden(last: str, shell: str, names: str, suffix: str = "") -> List[Name]:
    """Return rows for names that are now only in the shell's namesake with an underscore."""
    package, _, leaf = shell.rpartition(".")
    return moved(last, f"scipy.{shell}", f"scipy.{package}._{leaf}{suffix}", names)


def _solvers(last: str, package: str, names: str) -> List[Name]:
    owner = "scipy.sparse.linalg"
    return [module(last, f"{owner}.{package}.{name}", owner, f"{owner}._{package}.{name}") for name in names.split()]


_LINE_SEARCHES = """
LineSearchWarning line_search_BFGS line_search_armijo line_search_wolfe1 line_search_wolfe2 scalar_search_armijo
scalar_search_wolfe1 scalar_search_wolfe2
"""
_MINIMIZERS = """
_LineSearchError _check_unknown_options _epsilon _line_search_wolfe12 _minimize_bfgs _minimize_cg _minimize_neldermead
_minimize_newtoncg _minimize_powell _minimize_scalar_bounded _minimize_scalar_brent _prepare_scalar_function
_status_message
"""
_NONLINEAR = """
Anderson BroydenSecond DiagBroyden ExcitingMixing GenericBroyden Jacobian LinearMixing LowRankMatrix NoConvergence
TerminationCondition asjacobian maxnorm nonlin_solve
"""
_SYSTEMS = """
LinearTimeInvariant StateSpaceContinuous StateSpaceDiscrete TransferFunctionContinuous TransferFunctionDiscrete
ZerosPolesGainContinuous ZerosPolesGainDiscrete
"""
_OPERATORS = """
_AdjointLinearOperator _CustomLinearOperator _PowerLinearOperator _ProductLinearOperator _ScaledLinearOperator
_SumLinearOperator _TransposedLinearOperator _get_dtype
"""
_SPARSE_HELPERS = """
asmatrix check_shape downcast_intp_index get_index_dtype get_sum_dtype getdata getdtype is_pydata_spmatrix isdense
isintlike ismatrix isscalarlike issequence isshape matrix to_native upcast upcast_char upcast_scalar validateaxis
"""
_SPARSE_KERNELS = """
bsr_matvec bsr_matvecs bsr_scale_columns bsr_scale_rows coo_matvec coo_tocsr coo_todense csc_matvec csc_matvecs
csr_matmat csr_matmat_maxnnz csr_matvec csr_matvecs csr_scale_columns csr_scale_rows csr_tocsc csr_todense
"""
_TEST_RESULTS = """
BrunnerMunzelResult CumfreqResult DescribeResult F_onewayResult FriedmanchisquareResult HistogramResult KruskalResult
Ks_2sampResult KstestResult KurtosistestResult ModeResult NormaltestResult Power_divergenceResult RanksumsResult
RelfreqResult SigmaclipResult SkewtestResult Ttest_indResult
"""

ROWS = [
    *_solvers("1.7", "dsolve", "linsolve"),
    *_solvers("1.7", "eigen", "arpack lobpcg"),
    *_solvers("1.7", "isolve", "iterative lgmres lsmr lsqr minres utils"),
    module("1.7", "scipy.signal.sigtools", "scipy.signal", "scipy.signal._sigtools"),
    module("1.4", "scipy._lib.six", "six", ".six"),
    module("1.4", "scipy._lib._version", "numpy.lib", "."),
    *moved("1.4", "scipy._lib._version", "numpy.lib", "NumpyVersion"),
    module("1.4", "scipy._lib._numpy_compat", "numpy", "."),
    *moved("1.4", "scipy._lib._numpy_compat", "numpy", "broadcast_to cov unique"),
    *moved("1.4", "scipy._lib._numpy_compat", "numpy.testing", "suppress_warnings"),
    *defined("1.5", "scipy._lib._util", "helpers", _valarray="numpy.full"),
    *aliases("1.10", "scipy._lib._util", prod="math.prod"),
    *defined("1.15", "scipy._lib._util", "helpers", _lazywhere="numpy.where"),
    *_hidden("1.7", "fftpack.helper", "_good_shape"),
    *_hidden("1.7", "interpolate.fitpack2", "_BivariateSplineBase"),
    *_hidden("1.14", "interpolate.interpnd", "_ndim_coords_from_arrays"),
    *_hidden(
        "1.16", "interpolate.interpnd", "GradientEstimationWarning NDInterpolatorBase estimate_gradients_2d_global"
    ),
    *_hidden("1.7", "interpolate.interpolate", "_Interpolator1D _PPolyBase _ndim_coords_from_arrays"),
    *_hidden("1.7", "interpolate.ndgriddata", "_ndim_coords_from_arrays"),
    *_hidden("1.7", "interpolate.polyint", "_Interpolator1D"),
    *_hidden("1.7", "io.matlab.mio", "_open_file"),
    *_hidden("1.13", "io.matlab.mio", "mat_reader_factory"),
    *_hidden("1.13", "io.matlab.mio4", "MatFile4Reader MatFile4Writer"),
    *_hidden("1.13", "io.matlab.mio5", "MatFile5Reader MatFile5Writer VarWriter5 to_writeable"),
    *_hidden("1.13", "io.matlab.miobase", "MatFileReader get_matfile_version"),
    *_hidden("1.13", "io.mmio", "MMFile"),
    *_hidden("1.13", "io.netcdf", "NetCDFFile NetCDFVariable"),
    *_hidden("1.7", "linalg.decomp", "_asarray_validated"),
    *_hidden("1.13", "linalg.decomp_qr", "safecall"),
    *_hidden("1.7", "linalg.misc", "_datacopied"),
    *_hidden("1.7", "ndimage.filters", "_gaussian_kernel1d _nd_image _ni_support"),
    *_hidden("1.7", "ndimage.interpolation", "_nd_image _ni_support"),
    *_hidden("1.7", "ndimage.measurements", "_nd_image _ni_support _stats"),
    *_hidden("1.7", "ndimage.morphology", "_nd_image _ni_support"),
    *_hidden("1.7", "optimize.linesearch", "_cubicmin _quadmin"),
    *_hidden("1.13", "optimize.linesearch", _LINE_SEARCHES),
    *_hidden("1.7", "optimize.minpack", "_minpack", "_py"),
    *_hidden("1.13", "optimize.nonlin", _NONLINEAR),
    *_hidden("1.7", "optimize.optimize", _MINIMIZERS),
    *_hidden("1.13", "optimize.optimize", "Brent MemoizeJac approx_fhess_p vecnorm"),
    *_hidden("1.7", "optimize.slsqp", "_minimize_slsqp", "_py"),
    *_hidden("1.13", "optimize.slsqp", "approx_jacobian", "_py"),
    *_hidden("1.7", "signal.filter_design", "_cplxreal _validate_sos"),
    *_hidden("1.13", "signal.ltisys", _SYSTEMS),
    *_hidden("1.7", "signal.signaltools", "_centered _inputs_swap_needed"),
    *_hidden("1.7", "signal.spectral", "_median_bias _spectral_helper _triage_segments", "_py"),
    *_hidden("1.7", "sparse.base", "_formats"),
    *_hidden("1.15", "sparse.base", "SparseFormatWarning"),
    *_hidden("1.7", "sparse.compressed", "_cs_matrix _sparsetools"),
    *_hidden("1.7", "sparse.data", "_data_matrix _minmax_mixin"),
    *_hidden("1.7", "sparse.linalg.interface", _OPERATORS),
    *_hidden("1.13", "sparse.linalg.interface", "IdentityOperator MatrixLinearOperator"),
    *_hidden("1.13", "sparse.linalg.matfuncs", "MatrixPowerOperator ProductOperator"),
    *_hidden("1.13", "sparse.sparsetools", _SPARSE_KERNELS),
    *_hidden("1.13", "sparse.spfuncs", "count_blocks estimate_blocksize"),
    *_hidden("1.13", "sparse.sputils", _SPARSE_HELPERS),
    *_hidden("1.13", "spatial.ckdtree", "cKDTreeNode"),
    *_hidden("1.7", "spatial.qhull", "_Qhull"),
    *_hidden("1.13", "special.orthogonal", "orthopoly1d"),
    *_hidden("1.13", "stats.morestats", "AndersonResult LeveneResult ShapiroResult WilcoxonResult"),
    *_hidden("1.7", "stats.mstats_basic", "_chk2_asarray _chk_asarray"),
    *_hidden("1.7", "stats.stats", "_chk_asarray", "_py"),
    *_hidden("1.13", "stats.stats", _TEST_RESULTS, "_py"),
]
