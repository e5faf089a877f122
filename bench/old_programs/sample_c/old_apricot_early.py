"""Submodular selection of five examples."""

import numpy as np
from apricot import FacilityLocationSelection, FeatureBasedSelection

X = np.random.RandomState(0).rand(40, 5)
print("RESULT", [s(5).fit(X).ranking[:5].tolist() for s in (FeatureBasedSelection, FacilityLocationSelection)])
