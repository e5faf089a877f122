"""Runge-Kutta on exponential decay."""

import nbkode
import numpy as np


def f(t, y):
    return -0.1 * y


ts, ys = nbkode.RungeKutta45(f, 0.0, 1.0).run(np.linspace(0, 10, 3))
print("RESULT %.2f" % ys[-1, 0])
