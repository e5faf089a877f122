"""Poisson's equation on a square."""

import skfem
from skfem.models.poisson import laplace, unit_load

mesh = skfem.MeshTri()
mesh.refine(3)
basis = skfem.InteriorBasis(mesh, skfem.ElementTriP1())
A, b, inside = skfem.asm(laplace, basis), skfem.asm(unit_load, basis), mesh.interior_nodes()
print("RESULT %.4f" % skfem.solve(*skfem.condense(A, b, I=inside)).max())
