"""Arrays with units."""

import numpy as np
import quantities as pq

v = (np.array([36.0, 72.0]) * pq.km / pq.h).rescale("m/s")
print("RESULT", v.magnitude.round(3).tolist(), v.dimensionality.string, "%.1f" % float(v.mean()))
