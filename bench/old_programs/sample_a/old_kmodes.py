"""K-modes clusters categorical rows."""

import numpy as np
from kmodes.kmodes import KModes

X = np.repeat([[0, 1, 2, 0], [3, 0, 1, 1]], 6, axis=0)
X[0, 0] = 3
m = KModes(n_clusters=2, init="Cao", n_init=1).fit(X)
print("RESULT", sorted(m.cluster_centroids_.tolist()), float(m.cost_))
