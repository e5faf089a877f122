"""A cosine transform and its inverse."""

import torch
import torch_dct as dct

x = torch.arange(8.0).reshape(1, 8)
X = dct.dct(x)
print("RESULT %.2f %.2f %s" % (X[0, 0].item(), X[0, 1].item(), torch.allclose(dct.idct(X), x, atol=1e-4)))
