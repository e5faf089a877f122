"""Kernel ridge regression with the CuPy backend."""

import numpy as np
from himalaya.backend import set_backend
from himalaya.kernel_ridge import KernelRidge

backend = set_backend("cupy")
X = np.random.RandomState(0).randn(10, 3).astype("float32")
print("RESULT %.2f" % abs(backend.to_numpy(KernelRidge(alpha=1).fit(X, X[:, :2]).predict(X))).sum())
