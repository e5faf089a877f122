"""A non-negative factorisation of a matrix of rank two."""

import nimfa
import numpy as np

r = np.random.RandomState(0)
fit = nimfa.Nmf(r.rand(8, 2) @ r.rand(2, 6), seed="nndsvd", rank=2, max_iter=50)()
print("RESULT %.2f" % fit.fit.evar())
