"""Dynamic mode decomposition finds a wave's frequency."""

import numpy as np
from pydmd import DMD

X = np.exp(1j * 0.3 * np.arange(12)) * np.linspace(1, 2, 8)[:, None]
d = DMD(svd_rank=1)
d.fit(X)
print("RESULT %.3f" % np.angle(d.eigs[0]), np.allclose(d.reconstructed_data, X))
