"""A non-uniform Fourier transform of a square."""

import torch
from torchkbnufft import KbNufft

x = torch.zeros(1, 1, 2, 8, 8)
x[0, 0, 0, 2:6, 2:6] = 1
k = torch.stack([torch.linspace(0, 1, 4), torch.zeros(4)])[None]
y = KbNufft(im_size=(8, 8)).to(torch.float32)(x, k)
print("RESULT %.1f %.1f" % (y[0, 0, 0, 0].item(), y[0, 0, 0, 3].item()))
