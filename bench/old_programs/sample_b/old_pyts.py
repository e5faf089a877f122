"""A Gramian angular field, and dynamic time warping."""

import numpy as np
from pyts.image import GramianAngularField
from pyts.metrics import dtw

X = np.random.RandomState(0).randn(3, 16)
print("RESULT %.3f %.3f" % (GramianAngularField(image_size=8).fit_transform(X).sum(), dtw(X[0], X[1])))
