"""Diffusion on a small grid keeps its mass."""

import numpy as np
import pde

state = pde.ScalarField(pde.UnitGrid([8, 8]), np.random.RandomState(0).rand(8, 8))
result = pde.DiffusionPDE(diffusivity=0.1).solve(state, t_range=1, dt=0.1, tracker=None)
print("RESULT %.3f %.3f" % (result.integral, result.data.std()))
