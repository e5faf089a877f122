"""Sums, means and maxima by group."""

import numpy as np
import numpy_groupies as npg

group, a = np.array([3, 0, 0, 1, 0, 3, 5, 5, 0, 4]), np.arange(10.0)
print("RESULT", [npg.aggregate(group, a, func=f).tolist() for f in ("sum", "mean", "max")])
