"""A quadratic programme's solution and gradient."""

import torch
from qpth.qp import QPFunction

p, none = torch.tensor([[-1.0, 2.0]], dtype=torch.float64, requires_grad=True), torch.Tensor().double()
eye = torch.eye(2).double()
z = QPFunction(verbose=-1)(eye, p, -eye, torch.zeros(2).double(), none, none)
z.sum().backward()
print("RESULT %.2f %.2f %.2f" % (z[0, 0].item(), abs(z[0, 1].item()), p.grad[0, 0].item()))
