"""A root and the lowest eigenvalue, with a gradient."""

import torch
import xitorch
from xitorch.linalg import symeig
from xitorch.optimize import rootfinder

a = torch.tensor([2.0], dtype=torch.float64, requires_grad=True)
root = rootfinder(lambda y, a: y**2 - a, torch.ones(1).double(), params=(a,))
root.sum().backward()
low = symeig(xitorch.LinearOperator.m(torch.tensor([[2.0, 1], [1, 2]])), neig=1)[0]
print("RESULT %.3f %.3f %.3f" % (root.item(), a.grad.item(), low.item()))
