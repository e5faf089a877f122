"""L1-regularised logistic regression by proximal gradient."""

import copt as cp
import numpy as np

r = np.random.RandomState(0)
X = r.randn(40, 4)
f = cp.utils.LogLoss(X, (X[:, 0] + r.randn(40) > 0) * 1.0)
x = cp.minimize_proximal_gradient(f.f_grad, np.zeros(4), prox=cp.utils.L1Norm(0.05).prox, jac=True).x
print("RESULT", (np.round(x, 2) + 0.0).tolist())
