"""A CP decomposition recovers a tensor of rank one."""

import numpy as np
from sktensor import cp_als, dtensor

T = dtensor(np.einsum("i,j,k->ijk", *np.random.RandomState(0).rand(3, 4)))
print("RESULT", np.allclose(cp_als(T, 1, init="random")[0].toarray(), T, atol=1e-4))
