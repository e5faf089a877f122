"""A mesh survives a round trip through three formats."""

import meshio
import numpy as np

mesh = meshio.Mesh(np.array([[0.0, 0, 0], [0, 1, 0], [0, 0, 1]]), {"triangle": np.array([[0, 1, 2]])})
sums = []
for name in "a.vtk", "a.ply", "a.off":
    meshio.write(name, mesh)
    sums.append(float(meshio.read(name).points.sum()))
print("RESULT", sums)
