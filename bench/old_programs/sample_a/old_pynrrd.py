"""A volume survives a round trip through NRRD."""

import nrrd
import numpy as np

nrrd.write("a.nrrd", np.arange(24.0).reshape(2, 3, 4), {"spacings": [1, 2, 3]})
data, header = nrrd.read("a.nrrd")
print("RESULT", data.shape, float(data[1].sum()), header["spacings"].tolist())
