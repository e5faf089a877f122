"""Riemannian descent on the Stiefel manifold finds the leading eigenspace."""

import geoopt
import torch

torch.manual_seed(0)
stiefel = geoopt.Stiefel()
x = geoopt.ManifoldParameter(stiefel.projx(torch.randn(4, 2)), manifold=stiefel)
optimizer = geoopt.optim.RiemannianSGD([x], lr=0.05)
for _ in range(150):
    optimizer.zero_grad()
    loss = -(x.t() @ torch.diag(torch.arange(1.0, 5.0)) @ x).trace()
    loss.backward()
    optimizer.step()
print("RESULT %.1f" % loss.item())
