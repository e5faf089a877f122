"""Empirical mode decomposition parts two tones."""

import numpy as np
from PyEMD import EMD

t = np.linspace(0, 1, 200)
modes = EMD()(np.sin(40 * np.pi * t) + np.sin(6 * np.pi * t))
print("RESULT %.2f %.2f" % (modes[0].std(), modes[1].std()))
