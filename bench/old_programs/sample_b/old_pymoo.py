"""NSGA-II gives a front for ZDT1."""

from pymoo.algorithms.nsga2 import NSGA2
from pymoo.factory import get_problem
from pymoo.optimize import minimize

F = minimize(get_problem("zdt1", n_var=3), NSGA2(pop_size=20), ("n_gen", 40), seed=1).F
print("RESULT", bool(abs(F[:, 1] - 1 + F[:, 0] ** 0.5).mean() < 0.1))
