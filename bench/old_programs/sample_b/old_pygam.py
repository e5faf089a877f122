"""An additive model fits a sine."""

import numpy as np
from pygam import LinearGAM, s

X = np.linspace(0, 6, 60)[:, None]
gam = LinearGAM(s(0)).fit(X, np.sin(X[:, 0]))
print("RESULT %.2f %.1f" % (gam.predict([[1.5]])[0], gam.statistics_["edof"]))
