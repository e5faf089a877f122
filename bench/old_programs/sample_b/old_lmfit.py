"""A Gaussian is fitted to a peak."""

import numpy as np
from lmfit.models import GaussianModel

x = np.linspace(-5, 5, 50)
y, m = 3 * np.exp(-((x - 1) ** 2) / 2) + 0.01 * np.sin(9 * x), GaussianModel()
fit = m.fit(y, m.guess(y, x=x), x=x)
print("RESULT %.2f %.2f" % (fit.params["center"].value, fit.params["height"].value))
