"""Bayesian optimisation finds the top of a parabola."""

from bayes_opt import BayesianOptimization

o = BayesianOptimization(lambda x: -((x - 1) ** 2), {"x": (-2, 3)}, random_state=1, verbose=0)
o.maximize(init_points=4, n_iter=3)
print("RESULT %.0f" % o.max["params"]["x"])
