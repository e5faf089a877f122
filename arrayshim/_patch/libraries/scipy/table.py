"""What SciPy has removed or changed."""

from typing import List

from ...old_code.rows import Name, aliases, changed, defined, lost, members, moved, stubs
from . import numpy_names, private_names, shells

_WINDOWS = """
barthann bartlett blackman blackmanharris bohman boxcar chebwin cosine exponential flattop gaussian general_gaussian
hamming hann kaiser nuttall parzen triang tukey
"""
_COUNTS = "comb factorial factorial2"
_DISTANCES = "chebyshev cityblock correlation cosine euclidean hamming jaccard mahalanobis minkowski sqeuclidean"
_WAVELETS = {"cwt": "pywt.cwt", "morlet": "pywt.ContinuousWavelet", "morlet2": "pywt.ContinuousWavelet"}
_WAVELETS.update(ricker="pywt.ContinuousWavelet", qmf="pywt.qmf")
_IMAGES = {
    "bytescale": "skimage.exposure.rescale_intensity",
    "fromimage": "numpy.array",
    "imread": "PIL.Image.open",
    "imresize": "PIL.Image.Image.resize",
    "imrotate": "PIL.Image.Image.rotate",
    "imsave": "PIL.Image.Image.save",
    "toimage": "PIL.Image.fromarray",
}


def _called(last: str, owner: str, names: str, keywords: str = "") -> List[Name]:
    """Return rows for functions that took other arguments. The file named after their package has the old forms."""
    file = owner.split(".")[0] + "_calls"
    rows = defined(last, f"scipy.{owner}", file, **{name: f"scipy.{owner}.{name}" for name in names.split()})
    return changed(rows, "scipy-keywords", keywords)


def _method(last: str, name: str, source: str, keywords: str) -> List[Name]:
    return changed(members([Name(name, last, name, source)]), "scipy-keywords", keywords)


_NAMES = [
    *aliases("1.13", "scipy.integrate", trapz="scipy.integrate.trapezoid"),
    *defined(
        "1.13",
        "scipy.integrate",
        "integrate",
        cumtrapz="scipy.integrate.cumulative_trapezoid",
        simps="scipy.integrate.simpson",
    ),
    *defined(
        "1.14",
        "scipy.integrate",
        "integrate",
        AccuracyWarning="scipy.integrate.IntegrationWarning",
        quadrature="scipy.integrate.quad",
        romberg="scipy.integrate.quad",
    ),
    *stubs(defined("1.13", "scipy.interpolate", "interpolate", interp2d="scipy.interpolate.RectBivariateSpline")),
    *lost(
        "1.2",
        "scipy.interpolate.spline scipy.interpolate.splmake scipy.interpolate.spleval",
        "scipy.interpolate.make_interp_spline",
        "Write make_interp_spline(x, y)(new_x), whose values differ near the ends, or go back to SciPy 1.2.",
    ),
    *aliases("0.19", "scipy.linalg", expm2="scipy.linalg.expm"),
    *defined("1.8", "scipy.linalg", "linalg", pinv2="scipy.linalg.pinv"),
    *defined("1.12", "scipy.linalg", "linalg", tri="numpy.tri"),
    *moved("1.12", "scipy.linalg", "numpy", "tril triu"),
    *defined("1.16", "scipy.linalg", "linalg", kron="numpy.kron"),
    *moved("1.2", "scipy.misc", "scipy.special", "logsumexp"),
    *defined("1.2", "scipy.misc", "special_calls", **{name: f"scipy.special.{name}" for name in _COUNTS.split()}),
    *moved("1.2", "scipy.misc", "scipy.interpolate", "pade"),
    *defined("1.2", "scipy.misc", "images", **_IMAGES),
    *defined("1.2", "scipy.ndimage", "images", imread=_IMAGES["imread"]),
    *moved("1.14", "scipy.misc", "scipy.datasets", "ascent electrocardiogram face"),
    *defined("1.14", "scipy.misc", "differences", central_diff_weights="", derivative="scipy.differentiate.derivative"),
    *moved("1.14", "scipy.misc.doccer", "scipy._lib.doccer", "docformat filldoc inherit_docstring_from unindent_dict"),
    *moved("1.12", "scipy.signal", "scipy.signal.windows", _WINDOWS),
    *aliases("1.8", "scipy.signal", hanning="scipy.signal.windows.hann"),
    *aliases("1.8", "scipy.signal.windows", hanning="scipy.signal.windows.hann"),
    *defined("1.14", "scipy.signal", "wavelets", **_WAVELETS),
    *defined("1.14", "scipy.signal.wavelets", "wavelets", **_WAVELETS),
    *lost(
        "1.5",
        "scipy.signal.slepian scipy.signal.windows.slepian",
        "scipy.signal.windows.dpss",
        "Use scipy.signal.windows.dpss, which takes its width in other units, or go back to SciPy 1.5.",
    ),
    *lost(
        "1.12",
        "scipy.signal.bspline scipy.signal.cubic scipy.signal.quadratic",
        "scipy.interpolate.BSpline.basis_element",
        "Use scipy.interpolate.BSpline.basis_element, or go back to SciPy 1.12.",
    ),
    *(
        row
        for name in ("impulse", "lsim", "step")
        for row in lost(
            "1.12",
            f"scipy.signal.{name}2",
            f"scipy.signal.{name}",
            f"Use scipy.signal.{name}, which needs evenly spaced times, or go back to SciPy 1.12.",
        )
    ),
    *lost(
        "1.14", "scipy.signal.cascade scipy.signal.daub", "pywt.Wavelet", "Use PyWavelets, or go back to SciPy 1.14."
    ),
    *(
        row
        for layout in ("bsr", "coo", "csc", "csr", "dia", "dok", "lil")
        for kind in ("array", "matrix")
        for row in members(defined("1.13", f"scipy.sparse.{layout}_{kind}", "attributes", A="toarray()", H="conj().T"))
    ),
    *members(defined("1.10", "scipy.spatial.Delaunay", "attributes", vertices="simplices")),
    *members(
        defined("1.5", "scipy.spatial.transform.Rotation", "attributes", as_dcm="as_matrix", from_dcm="from_matrix")
    ),
    *defined("1.7", "scipy.spatial.distance", "distances", wminkowski="scipy.spatial.distance.minkowski"),
    *aliases("1.8", "scipy.spatial.distance", matching="scipy.spatial.distance.hamming"),
    *defined("1.10", "scipy.spatial.distance", "distances", kulsinski=""),
    *defined("1.16", "scipy.spatial.distance", "distances", kulczynski1=""),
    *aliases("1.16", "scipy.spatial.distance", sokalmichener="scipy.spatial.distance.rogerstanimoto"),
    *aliases("1.14", "scipy.special", btdtr="scipy.special.betainc", btdtri="scipy.special.betaincinv"),
    *defined(
        "1.16",
        "scipy.special",
        "special",
        lpmn="scipy.special.assoc_legendre_p_all",
        lpn="scipy.special.legendre_p_all",
        sph_harm="scipy.special.sph_harm_y",
    ),
    *lost(
        "1.16",
        "scipy.special.clpmn",
        "scipy.special.assoc_legendre_p_all",
        "Use scipy.special.assoc_legendre_p_all, or go back to SciPy 1.16.",
    ),
    *defined("0.19", "scipy.stats", "stats", chisqprob="scipy.stats.chi2.sf"),
    *aliases("1.5", "scipy.stats", frechet_l="scipy.stats.weibull_max", frechet_r="scipy.stats.weibull_min"),
    *aliases(
        "1.8",
        "scipy.stats",
        BootstrapDegenerateDistributionWarning="scipy.stats.DegenerateDataWarning",
        F_onewayConstantInputWarning="scipy.stats.ConstantInputWarning",
        PearsonRConstantInputWarning="scipy.stats.ConstantInputWarning",
        PearsonRNearConstantInputWarning="scipy.stats.NearConstantInputWarning",
        SpearmanRConstantInputWarning="scipy.stats.ConstantInputWarning",
    ),
    *defined(
        "1.8",
        "scipy.stats",
        "stats",
        itemfreq="numpy.unique(a, return_counts=True)",
        median_absolute_deviation="scipy.stats.median_abs_deviation",
    ),
    *aliases("1.10", "scipy.stats", gilbrat="scipy.stats.gibrat"),
    *defined("1.11", "scipy.stats", "stats", binom_test="scipy.stats.binomtest"),
    *defined("1.14", "scipy.stats", "stats", rvs_ratio_uniforms="scipy.stats.sampling.RatioUniforms"),
    *aliases("1.15", "scipy.stats", trapz="scipy.stats.trapezoid"),
    *defined("1.16", "scipy.stats", "stats", find_repeats="numpy.unique(a, return_counts=True)"),
]

_CALLS = [
    *_called("1.13", "integrate", "simpson", "even"),
    *_called("1.14", "integrate", "cumulative_trapezoid dblquad quad tplquad"),
    *_called("1.13", "integrate._ivp.common", "select_initial_step"),
    *_called("1.8", "linalg", "expm"),
    *_called("1.14", "linalg", "circulant"),
    *_called("1.16", "linalg", "toeplitz"),
    *_called("1.8", "linalg", "solve solve_banded solve_triangular", "debug sym_pos"),
    *_called("1.9", "linalg", "pinvh", "cond rcond"),
    *_called("1.13", "linalg", "eigh eigvalsh", "eigvals turbo"),
    *_called("1.13", "linalg", "pinv", "cond rcond"),
    *_called("1.17", "linalg", "logm sqrtm", "disp blocksize"),
    *_called("1.9", "optimize", "dual_annealing", "local_search_options"),
    *_called("1.10", "optimize", "minimize"),
    *_called("1.14", "optimize", "bisect brenth brentq"),
    *_called("1.17", "optimize", "nnls"),
    *_called("1.17", "optimize", "fmin_l_bfgs_b", "disp iprint"),
    *_called("1.8", "signal", "coherence csd get_window istft periodogram resample spectrogram stft welch"),
    *_called("1.13", "signal", "firls firwin firwin2", "nyq"),
    *_called("1.13", "signal", "remez", "Hz"),
    *_called("1.11", "sparse", "vstack"),
    *_called("1.13", "sparse.linalg", "bicg bicgstab cg cgs gcrotmk gmres lgmres minres qmr", "tol restrt"),
    *_method("1.8", "scipy.spatial.cKDTree.query", ".spatial_calls.query", "n_jobs"),
    *_method("1.8", "scipy.spatial.cKDTree.query_ball_point", ".spatial_calls.query_ball_point", "n_jobs"),
    *_called("1.8", "spatial.distance", _DISTANCES),
    *_called("1.10", "special", "factorial2"),
    *_called("1.14", "special", "factorial"),
    *_called("1.13", "special", "comb", "legacy"),
    *_called("1.10", "stats", "mode"),
    *_called("1.15", "stats", "linregress"),
    *_called("1.16", "stats", "ttest_ind"),
    *_called("1.13", "stats", "kendalltau", "initial_lexsort"),
    *_method("1.10", "scipy.stats.rv_continuous.__init__", ".stats_calls.init", "extradoc"),
    *_method("1.10", "scipy.stats.rv_continuous.interval", ".stats_calls.continuous_interval", "alpha"),
    *_method("1.10", "scipy.stats.rv_discrete.interval", ".stats_calls.discrete_interval", "alpha"),
    *_method("1.10", "scipy.stats.distributions.rv_frozen.interval", ".stats_calls.frozen_interval", "alpha"),
]

ROWS = [*numpy_names.ROWS, *private_names.ROWS, *shells.ROWS, *_NAMES, *_CALLS]
