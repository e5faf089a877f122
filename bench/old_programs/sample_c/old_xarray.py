"""Labelled arrays are selected, grouped and averaged."""

import numpy as np
import xarray as xr

a = xr.DataArray(np.arange(12.0).reshape(4, 3), dims=("t", "x"), coords={"t": [0, 0, 1, 1], "x": [10, 20, 30]})
print("RESULT", a.sel(x=20).groupby("t").mean().values.tolist())
