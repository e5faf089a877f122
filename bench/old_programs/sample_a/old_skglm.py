"""The lasso finds two coefficients."""

import numpy as np
from skglm import Lasso

X = np.random.RandomState(0).randn(30, 4)
print("RESULT", (Lasso(alpha=0.1).fit(X, X[:, 0] - 2 * X[:, 2]).coef_.round(2) + 0.0).tolist())
