"""A design matrix from a formula."""

import numpy as np
from patsy import dmatrix

print("RESULT", np.asarray(dmatrix("a + center(x)", {"a": list("pqp"), "x": [1.0, 2, 6]})).tolist())
