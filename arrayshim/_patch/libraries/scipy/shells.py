"""The names that SciPy's deprecated shells no longer give, and that their private namesakes still have."""

import re
from typing import List

from ...old_code.rows import Name, moved

# Each entry has the private module without its underscore, the last release whose shell gave the names, and the names.
# A function that has changed its parameters is left out.
_ENTRIES = """
fftpack.helper 1.7 _good_shape
fftpack.realtransforms 1.7 _inverse_typemap
integrate.odepack_py 1.7 _msgs
integrate.quadpack_py 1.7 _NQuad _OptFunc _RangeFunc _quad _quad_weight
interpolate.fitpack2 1.7 _BivariateSplineBase _curfit_messages _extrap_modes _fpchec_error_string _spfit_messages
    _spherefit_messages _surfit_messages
interpolate.fitpack2 1.13 SphereBivariateSpline
interpolate.interpnd 1.14 _ndim_coords_from_arrays
interpolate.interpnd 1.16 GradientEstimationWarning NDInterpolatorBase estimate_gradients_2d_global
interpolate.interpolate 1.7 _Interpolator1D _PPolyBase _check_broadcast_up_to _do_extrapolate _ndim_coords_from_arrays
interpolate.ndgriddata 1.7 _ndim_coords_from_arrays
interpolate.polyint 1.7 _Interpolator1D _Interpolator1DWithDerivatives _asarray_validated _isscalar
io.matlab.byteordercodes 1.13 to_numpy_code
io.matlab.mio 1.7 _open_file _open_file_context
io.matlab.mio 1.13 mat_reader_factory
io.matlab.mio4 1.13 MatFile4Reader MatFile4Writer SYS_LITTLE_ENDIAN VarHeader4 VarReader4 VarWriter4 arr_to_2d
io.matlab.mio5 1.7 _has_struct _inspect_cell_array _matstruct_to_dict _simplify_cells
io.matlab.mio5 1.13 EmptyStructMarker MDTYPES MatFile5Reader MatFile5Writer NDT_ARRAY_FLAGS NDT_FILE_HDR NDT_TAG_FULL
    NDT_TAG_SMALL NP_TO_MTYPES NP_TO_MXTYPES VarWriter5 to_writeable
io.matlab.mio5_params 1.7 _bytecode _convert_codecs _def
io.matlab.mio5_params 1.13 MDTYPES NP_TO_MTYPES NP_TO_MXTYPES OPAQUE_DTYPE
io.matlab.mio5_utils 1.13 VarHeader5 VarReader5 byteswap_u4
io.matlab.mio_utils 1.13 chars_to_strings squeeze_element
io.matlab.miobase 1.13 MatFileReader MatVarReader arr_dtype_number arr_to_chars convert_dtypes matdims read_dtype
    get_matfile_version
io.matlab.streams 1.7 _read_into _read_string
io.matlab.streams 1.13 BLOCK_SIZE GenericStream ZlibInputStream make_stream
io.mmio 1.7 _is_fromfile_compatible
io.mmio 1.13 MMFile asstr
io.netcdf 1.13 ABSENT FILLMAP FILL_BYTE FILL_CHAR FILL_DOUBLE FILL_FLOAT FILL_INT FILL_SHORT LITTLE_ENDIAN NC_ATTRIBUTE
    NC_BYTE NC_CHAR NC_DIMENSION NC_DOUBLE NC_FLOAT NC_INT NC_SHORT NC_VARIABLE NetCDFFile NetCDFVariable REVERSE
    TYPEMAP ZERO
linalg.basic 1.7 _get_axis_len _validate_args_for_toeplitz_ops
linalg.decomp 1.7 _asarray_validated _check_info _check_select _conv_dict _datacopied _make_eigvals
linalg.decomp_cholesky 1.7 _cholesky
linalg.decomp_qr 1.13 safecall
linalg.decomp_schur 1.7 _array_kind _array_precision _array_type _castCopy _commonType _double_precision
linalg.matfuncs 1.7 _array_precision _asarray_square _maybe_real
linalg.misc 1.7 _datacopied
ndimage.filters 1.7 _complex_via_real_components _gaussian_kernel1d _invalid_origin _min_or_max_filter _nd_image
    _ni_support _rank_filter
ndimage.fourier 1.7 _get_output_fourier _get_output_fourier_complex _nd_image _ni_support
ndimage.interpolation 1.7 _nd_image _ni_support _prepad_for_spline_filter
ndimage.measurements 1.7 _nd_image _ni_support _safely_castable_to_int _select _stats
ndimage.morphology 1.7 _center_is_true _nd_image _ni_support
optimize.cobyla_py 1.7 _minimize_cobyla
optimize.linesearch 1.7 _cubicmin _nonmonotone_line_search_cheng _nonmonotone_line_search_cruz _quadmin _zoom
optimize.linesearch 1.13 LineSearchWarning line_search_BFGS line_search_armijo line_search_wolfe1 line_search_wolfe2
    scalar_search_armijo scalar_search_wolfe1 scalar_search_wolfe2
optimize.minpack_py 1.7 _asarray_validated _check_func _check_unknown_options _del2 _fixed_point_helper
    _initialize_feasible _minpack _relerr _root_hybr _wrap_func _wrap_jac
optimize.minpack_py 1.13 LEASTSQ_FAILURE LEASTSQ_SUCCESS check_gradient
optimize.nonlin 1.7 _array_like _as_inexact _doc_parts _nonlin_line_search _nonlin_wrapper _safe_norm _set_doc
optimize.nonlin 1.13 Anderson BroydenSecond DiagBroyden ExcitingMixing GenericBroyden Jacobian LinearMixing
    LowRankMatrix NoConvergence TerminationCondition asjacobian maxnorm nonlin_solve
optimize.optimize 1.7 _Brute_Wrapper _LineSearchError _check_clip_x _check_unknown_options _clip_x_for_func _endprint
    _epsilon _line_for_search _line_search_wolfe12 _linesearch_powell _minimize_bfgs _minimize_cg _minimize_neldermead
    _minimize_newtoncg _minimize_powell _minimize_scalar_bounded _minimize_scalar_brent _minimize_scalar_golden
    _prepare_scalar_function _status_message
optimize.optimize 1.13 Brent FD_METHODS MemoizeJac approx_fhess_p vecnorm
optimize.slsqp_py 1.7 _epsilon _minimize_slsqp
optimize.slsqp_py 1.13 approx_jacobian
optimize.tnc 1.13 CONSTANT FCONVERGED INFEASIBLE LOCALMINIMUM LSFAIL MAXFUN MSGS MSG_ALL MSG_EXIT MSG_INFO MSG_ITER
    MSG_NONE MSG_VERS NOPROGRESS RCSTRINGS USERABORT XCONVERGED
optimize.zeros_py 1.7 _ECONVERGED _ECONVERR _EINPROGRESS _ESIGNERR _EVALUEERR _array_newton _compute_divided_differences
    _interpolated_poly _inverse_poly_zero _iter _newton_quadratic _notclose _rtol _secant _update_bracket _xtol
optimize.zeros_py 1.13 CONVERGED CONVERR INPROGRESS SIGNERR TOMS748Solver VALUEERR
signal.filter_design 1.7 _ARC_JAC_SN_MAXITER _ELLIPDEG_MMAX _POW10_LOG10 _aberth _arc_jac_sc1 _arc_jac_sn _bessel_poly
    _bessel_zeros _campos_zeros _cplxpair _cplxreal _design_notch_peak_filter _ellipdeg _falling_factorial _hz_to_erb
    _is_int_type _nearest_real_complex_idx _norm_factor _pow10m1 _relative_degree _validate_gpass_gstop _validate_sos
signal.filter_design 1.13 EPSILON maxflat yulewalk
signal.ltisys 1.7 _KNV0 _KNV0_loop _YT_complex _YT_loop _YT_real _default_response_times _order_complex_poles
    _valid_inputs
signal.ltisys 1.13 Bunch LinearTimeInvariant StateSpaceContinuous StateSpaceDiscrete TransferFunctionContinuous
    TransferFunctionDiscrete ZerosPolesGainContinuous ZerosPolesGainDiscrete
signal.signaltools 1.7 _boundarydict _bvalfromboundary _calc_oa_lens _centered _compute_factors _compute_residues
    _conv_ops _fftconv_faster _filtfilt_gust _group_poles _init_freq_conv_axes _inputs_swap_needed _modedict
    _numeric_arrays _timeit_fast _upfirdn_modes _valfrommode _validate_pad _validate_x
signal.spectral_py 1.7 _fft_helper _median_bias _spectral_helper _triage_segments
signal.waveforms 1.7 _chirp_phase _sweep_poly_phase
sparse.base 1.7 _formats _ufuncs_with_fixed_point_at_zero
sparse.base 1.15 MAXPRINT SparseFormatWarning
sparse.bsr 1.7 _formats
sparse.compressed 1.7 _cs_matrix _data_matrix _minmax_mixin _process_slice _sparsetools
sparse.data 1.7 _create_method _data_matrix _find_missing_index _minmax_mixin _ufuncs_with_fixed_point_at_zero
sparse.dia 1.7 _formats
sparse.lil 1.7 _prepare_index_for_memoryview
sparse.lil 1.13 INT_TYPES
sparse.linalg.interface 1.7 _AdjointLinearOperator _CustomLinearOperator _PowerLinearOperator _ProductLinearOperator
    _ScaledLinearOperator _SumLinearOperator _TransposedLinearOperator _get_dtype
sparse.linalg.interface 1.13 IdentityOperator MatrixLinearOperator
sparse.linalg.matfuncs 1.7 _ExpmPadeHelper _ell _eq_10_42 _exp_sinch _expm _fragment_2_1 _is_upper_triangular
    _onenorm_matrix_power_nnm _onenormest_matrix_power _onenormest_product _smart_matrix_product _solve_P_Q
sparse.linalg.matfuncs 1.13 MatrixPowerOperator ProductOperator UPPER_TRIANGULAR
sparse.sparsetools 1.13 bsr_diagonal bsr_eldiv_bsr bsr_elmul_bsr bsr_ge_bsr bsr_gt_bsr bsr_le_bsr bsr_lt_bsr bsr_matmat
    bsr_matvec bsr_matvecs bsr_maximum_bsr bsr_minimum_bsr bsr_minus_bsr bsr_ne_bsr bsr_plus_bsr bsr_scale_columns
    bsr_scale_rows bsr_sort_indices bsr_tocsr bsr_transpose coo_matvec coo_tocsr coo_todense cs_graph_components
    csc_matvec csc_matvecs csr_column_index1 csr_column_index2 csr_count_blocks csr_diagonal csr_eldiv_csr
    csr_eliminate_zeros csr_elmul_csr csr_ge_csr csr_gt_csr csr_has_canonical_format csr_has_sorted_indices csr_le_csr
    csr_lt_csr csr_matmat csr_matmat_maxnnz csr_matvec csr_matvecs csr_maximum_csr csr_minimum_csr csr_minus_csr
    csr_ne_csr csr_plus_csr csr_row_index csr_row_slice csr_sample_offsets csr_sample_values csr_scale_columns
    csr_scale_rows csr_sort_indices csr_sum_duplicates csr_tobsr csr_tocsc csr_todense dia_matvec expandptr
    get_csr_submatrix
sparse.spfuncs 1.13 count_blocks estimate_blocksize
sparse.sputils 1.7 _upcast_memo
sparse.sputils 1.13 asmatrix check_shape downcast_intp_index get_index_dtype get_sum_dtype getdata getdtype
    is_pydata_spmatrix isdense isintlike ismatrix isscalarlike issequence isshape matrix to_native upcast upcast_char
    upcast_scalar validateaxis
spatial.ckdtree 1.13 cKDTreeNode coo_entries ordered_pairs
spatial.qhull 1.7 _Qhull _QhullUser _copy_docstr _get_barycentric_transforms
special.orthogonal 1.7 _compute_tauk _gen_roots_and_weights _initial_nodes _initial_nodes_a _initial_nodes_b _modattrs
    _newton _pbcf _roots_hermite_asy
special.orthogonal 1.13 orthopoly1d
stats.biasedurn 1.13 _PyFishersNCHypergeometric _PyStochasticLib3 _PyWalleniusNCHypergeometric
stats.morestats 1.7 _ABW _Avals_expon _Avals_gumbel _Avals_logistic _Avals_norm _abw_state _add_axis_labels_title
    _anderson_ksamp_midrank _anderson_ksamp_right _boxcox_conf_interval _calc_uniform_order_statistic_medians
    _contains_nan _normplot _parse_dist_kw _yeojohnson_transform
stats.morestats 1.13 AndersonResult AnsariResult BartlettResult FlignerResult LeveneResult Mean ShapiroResult Std_dev
    Variance WilcoxonResult
stats.mstats_basic 1.7 _betai _chk2_asarray _chk_asarray _chk_size _kendall_p_exact _mask_to_limits _moment
stats.mstats_basic 1.13 BrunnerMunzelResult DescribeResult F_onewayResult FriedmanchisquareResult KruskalResult
    KurtosistestResult MannwhitneyuResult ModeResult NormaltestResult PointbiserialrResult SkewtestResult
    Ttest_1sampResult Ttest_indResult Ttest_relResult stde_median trim1
stats.stats_py 1.7 _attempt_exact_2kssamp _cdf_distance _chk_asarray _compute_prob_outside_square
    _compute_qth_percentile _contains_nan _count_paths_outside_method _equal_var_ttest_denom _isconst _mad_1d
    _parse_kstest_args _power_div_lambda_names _scale_conversions _ttest_ind_from_stats _unequal_var_ttest_denom
    _validate_distribution
stats.stats_py 1.13 BrunnerMunzelResult CumfreqResult DescribeResult F_onewayResult FriedmanchisquareResult
    HistogramResult KruskalResult Ks_2sampResult KstestResult KurtosistestResult ModeResult NormaltestResult
    Power_divergenceResult RanksumsResult RelfreqResult SigmaclipResult SkewtestResult Ttest_indResult
"""


def _rows(module: str, last: str, names: str) -> List[Name]:
    package, _, leaf = f"scipy.{module}".rpartition(".")
    shell = leaf[: -len("_py")] if leaf.endswith("_py") else leaf
    return moved(last, f"{package}.{shell}", f"{package}._{leaf}", names)


ROWS = [row for entry in re.split(r"\n(?! )", _ENTRIES.strip()) for row in _rows(*entry.split(maxsplit=2))]
