"""A rotation goes to a matrix and back."""

import torch
import torchgeometry as tgm

M = tgm.angle_axis_to_rotation_matrix(torch.tensor([[0.1, 0.2, 0.3]]))
print("RESULT %.2f %.2f %.2f" % tuple(tgm.rotation_matrix_to_angle_axis(M[:, :3])[0].tolist()))
