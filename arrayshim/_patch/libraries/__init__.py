"""A folder for each library whose past old code gets: its repairs, its table of names, and their definitions."""

from . import cupy, numba, numpy, pandas, python, scipy, torch, torch_scatter

LIBRARIES = tuple(each.LIBRARY for each in (python, numpy, scipy, numba, cupy, torch, torch_scatter, pandas))
