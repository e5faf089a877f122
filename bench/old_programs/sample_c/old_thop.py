"""The operations and parameters of a small network."""

import torch
from thop import profile

m = torch.nn.Sequential(torch.nn.Conv2d(1, 2, 3), torch.nn.ReLU())
print("RESULT %.0f %.0f" % profile(m, inputs=(torch.ones(1, 1, 8, 8),), verbose=False))
