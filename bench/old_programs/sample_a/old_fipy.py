"""Steady diffusion along a bar."""

from fipy import CellVariable, DiffusionTerm, Grid1D

mesh = Grid1D(nx=5, dx=1.0)
phi = CellVariable(mesh=mesh, value=0.0)
phi.constrain(1.0, mesh.facesLeft)
phi.constrain(0.0, mesh.facesRight)
DiffusionTerm().solve(var=phi)
print("RESULT", phi.value.round(3).tolist())
