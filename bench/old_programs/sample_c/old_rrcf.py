"""A random cut forest finds a planted outlier."""

import numpy as np
import rrcf

np.random.seed(0)
X = np.random.randn(30, 2)
X[7] = 15
trees = [rrcf.RCTree(X) for _ in range(10)]
print("RESULT", int(np.argmax([sum(tree.codisp(i) for tree in trees) for i in range(30)])))
