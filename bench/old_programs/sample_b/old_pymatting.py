"""Closed-form alpha matting of two flat colours."""

import numpy as np
from pymatting import estimate_alpha_cf

image, trimap = np.zeros((10, 10, 3)), np.full((10, 10), 0.5)
image[:, 5:], trimap[:, :2], trimap[:, 8:] = 0.8, 0, 1
print("RESULT %.1f" % estimate_alpha_cf(image, trimap).sum())
