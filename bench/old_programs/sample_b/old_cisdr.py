"""The convolution-invariant distortion ratio of a noisy signal."""

import ci_sdr
import numpy as np
import torch

s = torch.from_numpy(np.random.RandomState(0).randn(2, 2000))
print("RESULT %.1f" % ci_sdr.pt.ci_sdr(s, s + 0.1 * s.flip(0)).mean().item())
