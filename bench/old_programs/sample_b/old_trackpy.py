"""A spot is located in three frames and linked."""

import numpy as np
import trackpy as tp

y, x = np.mgrid[:40, :40]
frames = [(200 * np.exp(-((x - 15 - t) ** 2 + (y - 20) ** 2) / 8)).astype("uint8") for t in range(3)]
t = tp.link(tp.batch(frames, 9, processes=1), 3)
print("RESULT", t.x.round(1).tolist(), t.particle.tolist())
