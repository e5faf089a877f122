"""A steerable convolution commutes with a quarter turn."""

import torch
from e2cnn import gspaces, nn

space = gspaces.Rot2dOnR2(N=4)
a, b = nn.FieldType(space, [space.trivial_repr]), nn.FieldType(space, [space.regular_repr])
conv, x = nn.R2Conv(a, b, kernel_size=3).eval(), nn.GeometricTensor(torch.randn(1, 1, 7, 7), a)
print("RESULT", torch.allclose(conv(x.transform(1)).tensor, conv(x).transform(1).tensor, atol=1e-4))
