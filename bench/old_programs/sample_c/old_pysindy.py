"""Sparse regression finds the equations of two exponentials."""

import numpy as np
import pysindy

t = np.linspace(0, 1, 100)
m = pysindy.SINDy().fit(np.c_[3 * np.exp(-2 * t), 0.5 * np.exp(t)], t=t)
print("RESULT %.1f %.1f" % (m.coefficients()[0, 1], m.coefficients()[1, 2]))
