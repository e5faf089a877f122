"""A chunked array of CuPy blocks is multiplied and summed."""

import cupy
import dask.array as da

x = da.from_array(cupy.arange(24.0).reshape(6, 4), chunks=(3, 2), asarray=False)
print("RESULT %.1f" % float(((x + 1)[::2] * x.mean(axis=0)).sum().compute(scheduler="single-threaded")))
