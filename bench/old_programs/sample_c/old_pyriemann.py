"""Covariances are classified by their Riemannian distance."""

import numpy as np
from pyriemann.classification import MDM
from pyriemann.estimation import Covariances

y = np.arange(10) % 2
C = Covariances().fit_transform(np.random.RandomState(0).randn(10, 3, 50) * (1 + y[:, None, None]))
print("RESULT %.1f" % MDM().fit(C, y).score(C, y))
