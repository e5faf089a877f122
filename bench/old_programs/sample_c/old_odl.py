"""Conjugate gradients invert an operator on a discretised interval."""

import numpy as np
import odl

space = odl.uniform_discr(0, 1, 6)
A = odl.IdentityOperator(space) - 0.01 * odl.Laplacian(space)
x = space.zero()
odl.solvers.conjugate_gradient(A, x, space.one(), niter=6)
print("RESULT", np.round(x.asarray(), 3).tolist())
