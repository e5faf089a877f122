"""Vertices and a face survive a round trip through binary PLY."""

import numpy as np
from plyfile import PlyData, PlyElement

vertex = np.array([(0, 0), (0, 1), (1, 2)], dtype=[("x", "f4"), ("y", "f4")])
face = np.array([([0, 1, 2],)], dtype=[("vertex_indices", "i4", (3,))])
PlyData([PlyElement.describe(vertex, "vertex"), PlyElement.describe(face, "face")]).write("a.ply")
back = PlyData.read("a.ply")
print("RESULT", back["vertex"]["y"].tolist(), back["face"]["vertex_indices"][0].tolist())
