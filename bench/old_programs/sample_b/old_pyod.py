"""Two detectors find a planted outlier."""

import numpy as np
from pyod.models.abod import ABOD
from pyod.models.hbos import HBOS

X = np.random.RandomState(0).randn(60, 2)
X[7] = 9
print("RESULT", [int(m.fit(X).decision_scores_.argmax()) for m in (ABOD(), HBOS())])
