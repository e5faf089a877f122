"""The mean and spread of a model by polynomial chaos."""

import chaospy as cp

dist = cp.J(cp.Uniform(1, 2), cp.Normal(0, 1))
nodes, weights = cp.generate_quadrature(3, dist, rule="G")
model = cp.fit_quadrature(cp.orth_ttr(2, dist), nodes, weights, [a * a + b for a, b in nodes.T])
print("RESULT %.3f %.3f" % (cp.E(model, dist), cp.Std(model, dist)))
