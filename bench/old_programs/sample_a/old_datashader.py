"""Points are counted on a canvas."""

import datashader as ds
import numpy as np
import pandas as pd

points = pd.DataFrame(np.random.RandomState(0).rand(50, 2), columns=["x", "y"])
print("RESULT", ds.Canvas(2, 2, (0, 1), (0, 1)).points(points, "x", "y").values.tolist())
