"""The rate of breathing in a slow wave."""

import numpy as np
from biosppy.signals import resp

out = resp.resp(np.sin(2 * np.pi * 0.25 * np.arange(3000) / 50), sampling_rate=50.0, show=False)
print("RESULT %.2f" % out["resp_rate"].mean())
