"""The branches of a skeleton in the shape of a T."""

import numpy as np
from skan import Skeleton

image = np.zeros((9, 9), bool)
image[1, 1:8] = image[1:7, 4] = True
print("RESULT", sorted(Skeleton(image).path_lengths().round(1).tolist()))
