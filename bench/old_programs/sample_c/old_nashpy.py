"""The equilibrium of a game, by three methods."""

import nashpy
import numpy as np

game = nashpy.Game(np.array([[2, -1], [-1, 1]]))
found = next(game.support_enumeration()), next(game.vertex_enumeration()), game.lemke_howson(0)
print("RESULT", *("%.2f" % row[0] for row, _ in found))
