"""Old code gets the SciPy of its time. Each value in the tables came from a real old release."""

import importlib.util

import pytest

from ..children import run, under_runner
from .meanings import about, as_old_code

scipy = pytest.importorskip("scipy")
VERSION = tuple(map(int, scipy.__version__.split(".")[:2]))

SETUP = """
import io
import pickle
import numpy as np
import scipy
import scipy.misc
import scipy.sparse.linalg as solvers
from scipy import integrate, interpolate, linalg, optimize, signal, sparse, spatial, special, stats
from scipy.integrate._ivp.common import select_initial_step
from scipy.optimize import zeros
from scipy.spatial import distance

x = np.array([0, 1, 3, 4, 7, 9.0])
y = np.sin(x)
S = np.array([[4, 1, 0], [1, 3, 1], [0, 1, 2.0]])
b = np.array([1, 2, 3.0])
small = np.diag([100, 1, 0.01])
grid = np.cos(x[:5, None] + 2 * x)
picture = np.arange(48.0).reshape(4, 4, 3) ** 2
u, v = np.array([1, 0, 1, 1, 0], bool), np.array([1, 1, 0, 1, 0], bool)


def saved(array):
    file = io.BytesIO()
    scipy.misc.imsave(file, array, "png")
    return io.BytesIO(file.getvalue())
"""
# From SciPy 1.4, or from the last release with the name if that is earlier.
MEANINGS = {
    "stats.chisqprob(3.0, df=2)": 0.2231302,
    "scipy.misc.comb(5, 2, True), scipy.misc.factorial(4), scipy.misc.logsumexp(b)": [10, 24.0, 3.407606],
    "scipy.misc.bytescale(y), scipy.misc.bytescale(y, 0, 1, 200, 100)": [
        [121, 255, 143, 0, 226, 186],
        [100, 184, 114, 100, 166, 141],
    ],
    "scipy.sqrt(-4), scipy.log(-1), scipy.power(-2, 0.5), scipy.arccos(2).real": [
        {"re": 0.0, "im": 2.0},
        {"re": 0.0, "im": 3.141593},
        {"re": 0.0, "im": 1.414214},
        0.0,
    ],
    "scipy.sum(scipy.array([[1, 2], [3, 4]])), scipy.float_(2), scipy.mat(S).I[0, 0], scipy.pi": [
        10,
        2.0,
        0.2777778,
        3.141593,
    ],
    "scipy.random.seed(1), scipy.rand(2), scipy.randn(1)": [None, [0.417022, 0.7203245], [-0.5281718]],
    "scipy.fft(b)[1], scipy.fft.rfft(b)[1], scipy.ifft(b)[1]": [
        {"re": -1.5, "im": 0.8660254},
        {"re": -1.5, "im": 0.8660254},
        {"re": -0.5, "im": -0.2886751},
    ],
    'integrate.simps(y, x), integrate.simps(y, x, even="first"), integrate.simps(y, x, even="last")': [
        1.997347,
        1.013307,
        2.981387,
    ],
    "integrate.simps(y[:5], x[:5]), integrate.simps(y[:2]), integrate.simps(y, dx=0.5)": [
        -0.05579849,
        0.4207355,
        0.5896813,
    ],
    "integrate.simps(grid.T[:, :2], x, axis=0), integrate.simps(grid[:2], grid[:2] + 3 * x)": [
        [1.151891, -4.264292],
        [0.5755626, -16.14562],
    ],
    "integrate.cumtrapz(b, initial=5), integrate.cumtrapz(S, b, axis=0), integrate.trapz(y, x)": [
        [5.0, 1.5, 4.0],
        [[2.5, 2.0, 0.5], [3.0, 4.0, 2.0]],
        2.014866,
    ],
    "integrate.quadrature(np.exp, 0, 3, tol=0.01), integrate.quadrature(pow, 0, 2, 3, vec_func=False)[0]": [
        [19.08548, 0.005154029],
        4.0,
    ],
    "integrate.romberg(np.exp, 0, 3, tol=0.5), integrate.romberg(pow, 0, 2, (0.5,), divmax=3)": [19.09102, 1.876966],
    "interpolate.interp2d(x, x[:5], grid)([5, 2, 20], [0.5, 6])": [
        [0.0769833, -0.4560352, 0.8245107],
        [0.0189553, -0.1984651, 0.3274816],
    ],
    'interpolate.interp2d(x[::-1], x[4::-1], grid, "cubic")(2, [0.5, 6])': [[0.4684086], [-2.566708]],
    "interpolate.interp2d(x, x[:5], grid, fill_value=-9)([2, 20], [-1, 6])": [[-9.0, -9.0], [0.0189553, -9.0]],
    'interpolate.interp2d(x, x[:5], grid.ravel(), "cubic")(2, 2, dx=1)': [0.5058546],
    "interpolate.interp2d([0, 1, 0, 1], [0, 0, 1, 1], [1, 2, 3, 5])([0.5, 0.7], 0.25)": [2.125, 2.375],
    "interpolate.interp2d(x, x[:5], grid, bounds_error=True)(10, 1)": "raises ValueError",
    "np.diag(linalg.pinv2(small, 0.1)), np.diag(linalg.pinv2(small)), np.diag(linalg.pinvh(small, rcond=0.1))": [
        [0.01, 1.0, 0.0],
        [0.01, 1.0, 100.0],
        [0.01, 1.0, 0.0],
    ],
    "np.diag(linalg.pinv(small, 0.1)), np.diag(linalg.pinv(small, rcond=0.001))": [[0.01, 0.0, 0.0], [0.01, 1.0, 0.0]],
    "linalg.tri(2, 3), linalg.triu(S, 1)[0], type(linalg.kron(np.matrix(S), S)).__name__": [
        [[True, False, False], [True, True, False]],
        [0.0, 1.0, 0.0],
        "ndarray",
    ],
    "linalg.eigh(S, eigvals=(1, 2), turbo=False)[0], linalg.eigh(S, None, True, True)": [
        [3.0, 4.732051],
        [1.267949, 3.0, 4.732051],
    ],
    "linalg.eigvalsh(S, eigvals=(0, 0)), linalg.solve(S, b, sym_pos=True, debug=None)": [
        [1.267949],
        [0.2222222, 0.1111111, 1.444444],
    ],
    "linalg.solve(-S, b, sym_pos=True)": "raises LinAlgError",
    "linalg.sqrtm(S, disp=False)[0][0], linalg.logm(S, disp=False)[1] < 1e-9, linalg.sqrtm(S).shape": [
        [1.980709, 0.2757819, -0.02712356],
        True,
        [3, 3],
    ],
    "scipy.misc.derivative(np.exp, 1), scipy.misc.derivative(pow, b, 0.5, 3, (6,), 7)": [
        3.194528,
        [120.0, 960.0, 3240.0],
    ],
    "scipy.misc.central_diff_weights(5, 2)": [-0.08333333, 1.333333, -2.5, 1.333333, -0.08333333],
    "optimize.minimize(lambda p: np.sum((p - [1, 2]) ** 2), np.zeros((2, 1))).x.round(3)": [1.0, 2.0],
    "optimize.fmin_l_bfgs_b(lambda p: (p @ p, 2 * p), b, iprint=-1, disp=0)[0].round(3)": [0.0, 0.0, 0.0],
    "signal.hann(4), signal.hanning(4, sym=False), signal.gaussian(3, 1)": [
        [0.0, 0.75, 0.75, 0.0],
        [0.0, 0.5, 1.0, 0.5],
        [0.6065307, 1.0, 0.6065307],
    ],
    'signal.get_window("hanning", 4), signal.welch(y, 1, "hanning", 4)[1]': [
        [0.0, 0.5, 1.0, 0.5],
        [0.0238361, 0.8552785, 0.2325149],
    ],
    'signal.firwin(3, 2, nyq=10), signal.firwin(5, 0.2, None, "hanning")[:3]': [
        [0.06509573, 0.8698085, 0.06509573],
        [0.0, 0.2416674, 0.5166652],
    ],
    "signal.firwin2(3, [0, 5], [1, 0], nyq=5), signal.remez(5, [0, 1, 3, 5], [1, 0], Hz=10)[:3]": [
        [0.01707107, 0.5, 0.01707107],
        [0.05985084, 0.2992542, 0.3802983],
    ],
    "signal.cwt(y, signal.ricker, [0.4, 2])[:, :3]": [
        [-0.01332246, -0.2994152, -0.3350382],
        [0.1481384, 0.6170398, 0.2905251],
    ],
    "signal.cwt(y, signal.morlet2, [1], w=3)[0, :2], signal.morlet(5, 2, 0.2)[1], signal.qmf(b)": [
        [{"re": -0.04164023, "im": 0.1962174}, {"re": 0.0235443, "im": -0.4993181}],
        {"re": 0.1070879, "im": -0.5863981},
        [3.0, -2.0, 1.0],
    ],
    "sparse.csr_matrix(S).A[0], sparse.coo_matrix([[1j, 2]]).H.A": [
        [4.0, 1.0, 0.0],
        [[{"re": 0.0, "im": -1.0}], [{"re": 2.0, "im": 0.0}]],
    ],
    "solvers.cg(S, b, tol=0.3)[0], solvers.cg(S, b, None, 0.3, 1)[1]": [[0.04923077, 0.3292308, 1.301538], 1],
    'solvers.gmres(S, b, tol=1e-12, restrt=3, atol="legacy")[0], solvers.minres(S, b, tol=1e-12)[0]': [
        [0.2222222, 0.1111111, 1.444444],
        [0.2222222, 0.1111111, 1.444444],
    ],
    '[getattr(solvers, name)(S, b, tol=1e-12)[0][0] for name in "bicg bicgstab cgs gcrotmk lgmres qmr".split()]': [
        0.2222222,
        0.2222222,
        0.2222222,
        0.2222222,
        0.2222222,
        0.2222222,
    ],
    "spatial.cKDTree(S).query(b, n_jobs=1), spatial.cKDTree(S).query_ball_point(b, 2, n_jobs=1)": [[1.732051, 2], [2]],
    "np.sort(spatial.Delaunay(S[:, :2]).vertices)": [[0, 1, 2]],
    "spatial.transform.Rotation.from_dcm(np.eye(3)[[1, 2, 0]]).as_dcm()[0]": [0.0, 1.0, 0.0],
    "distance.wminkowski(b, -b, 3, b), distance.matching(u, v), distance.sokalmichener(u, v)": [
        18.51982,
        0.4,
        0.5714286,
    ],
    "distance.kulsinski(u, v), distance.kulsinski(u, v, x[1:])": [0.7142857, 0.7419355],
    "special.sph_harm(1, 2, 0.3, 1.1), special.sph_harm(-1, 2.0, 0.3, 4), np.isnan(special.sph_harm(3, 2, 0, 1))": [
        {"re": -0.2983528, "im": -0.09229135},
        {"re": -0.3650948, "im": 0.1129371},
        True,
    ],
    "special.btdtr(2, 3, 0.4), special.btdtri(2, 3, 0.4)": [0.5248, 0.3291665],
    "special.lpn(2, 0.3), special.lpmn(1, 2, 0.3)[0]": [
        [[1.0, 0.3, -0.365], [0.0, 1.0, 0.9]],
        [[1.0, 0.3, -0.365], [0.0, -0.9539392, -0.8585453]],
    ],
    "special.lpmn(-1, 2, 0.3)[1], special.lpmn(1, 2, 1.5)[0]": [
        [[0.0, 1.0, 0.9], [0.0, -0.1572427, 0.4297968]],
        [[1.0, 1.5, 2.875], [0.0, 1.118034, 5.031153]],
    ],
    "special.comb(5, 2, True, True), special.factorial2(-1), special.factorial2(np.array([-3, -1, 5]))": [
        15,
        1.0,
        [0.0, 1.0, 15.0],
    ],
    "stats.itemfreq([1.5, 2, 2]), stats.find_repeats([1, 2, 2]).counts, stats.gilbrat.cdf(2)": [
        [[1.5, 1.0], [2.0, 2.0]],
        [2],
        0.7558914,
    ],
    'stats.median_absolute_deviation(S), stats.median_absolute_deviation([1, 2, 9, np.nan], nan_policy="omit")': [
        [1.4826, 0.0, 1.4826],
        1.4826,
    ],
    'stats.binom_test(3, 10, 0.6), stats.binom_test([3, 9], alternative="less"), stats.frechet_r.cdf(1, 2)': [
        0.1011193,
        0.07299805,
        0.6321206,
    ],
    "stats.rvs_ratio_uniforms(stats.norm.pdf, 0.7, -0.6, 0.6, 2, random_state=0)": [0.3209939, 0.1075835],
    "stats.mode([1, 2, 2]), stats.mode(S, axis=1)[0], stats.mode(S, axis=None)": [
        [[2], [2]],
        [[0.0], [1.0], [0.0]],
        [[1.0], [4]],
    ],
    'stats.mode(["b", "a", "b"]), stats.mode([True, False, True])[0], stats.mode([])': [[["b"], [2]], [True], [[], []]],
    'stats.kendalltau(x, y, initial_lexsort=True)[0], stats.rv_continuous(name="own", extradoc="Text").name': [
        0.06666667,
        "own",
    ],
    "stats.t.interval(alpha=0.9, df=3), stats.norm(1).interval(alpha=0.5), stats.poisson.interval(alpha=0.5, mu=4)": [
        [-2.353363, 2.353363],
        [0.3255102, 1.67449],
        [3.0, 5.0],
    ],
    "integrate.quad(lambda t: b[:1] * t, 0, b[1:2])[0], integrate.dblquad(lambda s, t: b[:1], 0, 1, 0, 2)[0]": [
        2.0,
        2.0,
    ],
    "integrate.quad(lambda t: b * t, 0, 1)": "raises TypeError",
    "optimize.brentq(lambda t, c: b[:1] * t - c, 0, b[2:], (2,)), optimize.nnls(S, b, 100)[0]": [
        2.0,
        [0.2222222, 0.1111111, 1.444444],
    ],
    "linalg.expm(sparse.csc_matrix(S)).toarray()[0], linalg.expm(S)[0, 0]": [[77.46934, 44.56537, 12.81844], 77.46934],
    "linalg.toeplitz(b[:, None], r=np.matrix([1, 9])), linalg.circulant(b[:, None])[0]": [
        [[1.0, 9.0], [2.0, 1.0], [3.0, 2.0]],
        [1.0, 3.0, 2.0],
    ],
    "sparse.vstack(sparse.eye(2) for _ in b).shape, special.factorial(5.0, exact=True)": [[6, 2], 120],
    "distance.euclidean(1, 3), distance.cosine(S[:1], S[1:2]), distance.mahalanobis(b[:, None], -b, S)": [
        2.0,
        0.4881093,
        14.14214,
    ],
    "stats.linregress(S[:2])[0], stats.linregress(S[:, 1:])[0], stats.ttest_ind(x, y[:4], 0, False)[1]": [
        -0.1538462,
        0.0,
        0.03783608,
    ],
    "scipy.array([1], copy=False), scipy.asarray([[1], [2, 3]]).shape, scipy.linspace(0, 1, 3)": [
        [1],
        [2],
        [0.0, 0.5, 1.0],
    ],
    "round(optimize.minimize(lambda p: p**2, [3], bounds=[(2, 4)]).fun[0], 3)": 4.0,
    'b"arrayshim" in pickle.dumps(optimize.minimize(lambda p: p**2, [3], method="TNC").fun)': False,
    "zeros._results_select(True, (1.5, 2, 3, zeros._ECONVERR))[1].converged": False,
    "select_initial_step(lambda t, state: -state, 0, b, -b, -1, 4, 1e-3, 1e-6)": 0.1000122,
}
IMAGES = {
    "scipy.misc.imread(saved(picture))[3, 2], scipy.misc.imread(saved(picture), flatten=True)[1, :2]": [
        [204, 213, 223],
        [19.445, 29.146],
    ],
    'scipy.misc.imresize(picture, (2, 3))[1, 2], scipy.misc.imresize(grid, 50, "nearest")': [
        [154, 162, 171],
        [[1, 11, 254], [250, 235, 0]],
    ],
    'scipy.misc.imresize(grid, 0.4, mode="F")': [[-0.04514045, -0.05009363], [-0.0600518, -0.05640991]],
    "scipy.misc.imresize(picture.T, 2.0).shape, scipy.misc.imrotate(picture[..., 0], 90)[0]": [
        [8, 8, 3],
        [10, 56, 137, 255],
    ],
    'np.array(scipy.misc.toimage(S, cmin=0, cmax=8))[0], scipy.misc.toimage(S, mode="P").mode': [[128, 32, 0], "P"],
}
SINCE_1_8 = {
    'integrate.simpson(y, x, even="first"), distance.kulczynski1(u, v), sparse.csr_array(S).A[0]': [
        1.013307,
        1.0,
        [4.0, 1.0, 0.0],
    ],
    "integrate.cumulative_trapezoid(b, initial=5)": [5.0, 1.5, 4.0],
}
if importlib.util.find_spec("PIL"):
    MEANINGS.update(IMAGES)
if VERSION >= (1, 8):
    MEANINGS.update(SINCE_1_8)


@pytest.fixture(scope="module")
def values():
    return as_old_code(SETUP, list(MEANINGS))


@pytest.mark.parametrize("expression", MEANINGS)
def test_old_code_gets_the_old_meaning(values, expression):
    if (1, 7) <= VERSION < (1, 14) and any(f".{name}(" in expression for name in ("firwin", "pinv", "simps")):
        pytest.skip("this release has not removed it, but has changed it")
    if VERSION == (1, 14) and "lpmn(-1" in expression:
        pytest.skip("this release's own derivatives of negative orders are wrong")
    assert values[expression] == about(MEANINGS[expression])


@pytest.mark.skipif(VERSION < (1, 14), reason="SciPy still has some of these")
def test_a_script_shows_its_age_by_what_it_uses():
    script = """
from scipy import *
from scipy._lib.six import xrange
from scipy.signal.signaltools import _centered
from scipy.sparse.linalg import cg
from scipy.sparse.linalg.eigen.arpack import eigsh
from scipy.sparse.linalg.interface import _get_dtype
from scipy.sparse.linalg.isolve.utils import make_system
from scipy.sparse.sputils import upcast

print(sum(ones((2, 3))), sqrt(-4), _centered(arange(5), 3), upcast("int8", "float32").__name__)
print(cg(eye(2), ones(2), tol=1e-9)[0], around(eigsh(diag([1.0, 2, 3]), 1)[0]))
"""
    result = under_runner("-c", script)
    assert result.stdout.splitlines() == ["6.0 2j [1 2 3] float32", "[1. 1.] [3.]"], result.stderr


@pytest.mark.skipif(VERSION < (1, 14), reason="SciPy still takes the keyword")
def test_a_removed_keyword_shows_that_code_is_old():
    result = under_runner("-c", "import scipy.linalg\nprint(scipy.linalg.eigvalsh([[2, 0], [0, 3]], eigvals=(1, 1)))")
    assert result.stdout == "[3.]\n", result.stderr


def test_new_code_is_untouched_beside_old_code(tmp_path):
    (tmp_path / "aged.py").write_text(
        "import scipy.sparse, scipy.stats\nscipy.stats.mode(scipy.ones(2)), scipy.sparse.eye(2).A, scipy.fft\n"
    )
    probes = """
import sys, warnings
import scipy.fft, scipy.signal, scipy.sparse, scipy.special, scipy.stats

warnings.simplefilter("ignore")
print(scipy.stats.mode([1, 2, 2]), scipy.special.factorial2(-1), scipy.fft is sys.modules["scipy.fft"])
print(hasattr(scipy, "array"), hasattr(scipy.signal, "hann"), hasattr(scipy.sparse.eye(2), "A"))
"""
    result = under_runner("-c", "import aged" + probes, path=[tmp_path])
    assert result.returncode == 0, result.stderr
    assert result.stdout == run("-c", probes).stdout


def test_a_healthy_import_leaves_numpy_as_it_is():
    result = under_runner("-c", "import scipy.stats, numpy, sys; print(type(numpy) is type(sys))")
    assert (result.stdout, result.stderr) == ("True\n", "")
