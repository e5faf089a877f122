"""What the backends leave to NumPy and its LAPACK. The ops' records read these without importing Numba."""

NUMBA_LARGEST_MATRIX = 32
NUMBA_CUDA_LARGEST_MATRIX = 64  # one block solves a matrix, which does not scale further

SVD_NORMS = "SVD norms (matrix orders 2, -2 and 'nuc')"
OTHER_ORDERS = "vector orders other than 1 and 2"
OTHER_CONVERSIONS = "conversions other than of floats to integers"
NUMBA_LARGE_MATRICES = f"matrices of more than {NUMBA_LARGEST_MATRIX} rows"
NUMBA_CUDA_LARGE_MATRICES = f"the eigenvalues of matrices with more than {NUMBA_CUDA_LARGEST_MATRIX} rows"
