"""A derivative and a Hessian by extrapolated differences."""

import numdifftools as nd
import numpy as np

H = nd.Hessian(lambda x: x[0] ** 2 * x[1] + x[1] ** 3)([1.0, 2.0])
print("RESULT %.4f" % nd.Derivative(np.exp)(1.0), np.round(H, 3).tolist())
