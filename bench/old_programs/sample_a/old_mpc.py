"""Model-predictive control of a linear system, within bounds."""

import torch
from mpc import mpc

C, c = torch.eye(2).repeat(4, 1, 1, 1), torch.zeros(4, 1, 2)
control = mpc.MPC(1, 1, 4, u_lower=-0.5, u_upper=0.5, lqr_iter=10, exit_unconverged=False, verbose=-1)
_, u, cost = control(torch.ones(1, 1), mpc.QuadCost(C, c), mpc.LinDx(torch.ones(3, 1, 1, 2), None))
print("RESULT %.2f %.2f" % (u[0].item(), cost.item()))
