"""CMA-ES finds the bottom of a bowl."""

import cma

es = cma.CMAEvolutionStrategy(3 * [0], 0.5, {"seed": 1, "verbose": -9})
es.optimize(lambda x: sum((x - 1) ** 2))
print("RESULT", [round(float(x), 2) for x in es.result.xbest])
