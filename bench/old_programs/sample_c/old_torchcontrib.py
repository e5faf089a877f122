"""Stochastic weight averaging on a bowl."""

import torch
from torchcontrib.optim import SWA

x = torch.ones(2, requires_grad=True)
optimizer = SWA(torch.optim.SGD([x], lr=0.1), swa_start=2, swa_freq=2, swa_lr=0.05)
for _ in range(10):
    optimizer.zero_grad()
    (x**2).sum().backward()
    optimizer.step()
optimizer.swap_swa_sgd()
print("RESULT %.3f" % x[0].item())
