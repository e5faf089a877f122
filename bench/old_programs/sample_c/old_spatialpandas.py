"""The areas of two polygons."""

from spatialpandas.geometry import PolygonArray

print("RESULT", PolygonArray([[[0.0, 0, 2, 0, 2, 2, 0, 0]], [[0.0, 0, 3, 0, 3, 3, 0, 3, 0, 0]]]).area.tolist())
