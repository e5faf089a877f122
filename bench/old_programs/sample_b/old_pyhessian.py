"""The top eigenvalue and the spectrum of a loss's Hessian."""

import numpy as np
import torch
from pyhessian import hessian

torch.manual_seed(0)
data = torch.diag(torch.tensor([1.0, 2, 6])), torch.zeros(3, 1)
h = hessian(torch.nn.Linear(3, 1, bias=False), torch.nn.MSELoss(), data=data, cuda=False)
print("RESULT %.0f %.0f" % (h.eigenvalues()[0][0], np.max(h.density(iter=3)[0])))
