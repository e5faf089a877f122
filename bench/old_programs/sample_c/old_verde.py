"""A spline interpolates scattered points."""

import numpy as np
import verde

x, y = np.random.RandomState(0).rand(2, 30) * 100
spline = verde.Spline().fit((x, y), x / 50 + y / 100)
print("RESULT %.1f" % spline.grid(region=(20, 80, 20, 80), shape=(3, 3)).scalars.values[1, 1])
