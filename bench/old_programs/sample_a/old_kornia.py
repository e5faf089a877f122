"""A perspective warp from four points, and a blur."""

import kornia
import torch

img = torch.arange(64.0).reshape(1, 1, 8, 8)
src = torch.tensor([[[1.0, 1], [6, 1], [6, 6], [1, 5]]])
M = kornia.get_perspective_transform(src, torch.tensor([[[0.0, 0], [7, 0], [7, 7], [0, 7]]]))
out = kornia.gaussian_blur2d(kornia.warp_perspective(img, M, dsize=(8, 8)), (3, 3), (1.0, 1.0))
print("RESULT %.2f" % out.mean().item())
