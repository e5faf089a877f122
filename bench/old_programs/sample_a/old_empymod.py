"""The field of a dipole in a layered earth."""

import empymod

e = empymod.dipole([0, 0, 100], [[500, 1000], [0, 0], 200], [0, 300, 1000], [1e20, 0.3, 1, 50], 1, verb=0)
print("RESULT %.3e %.3e" % (abs(e[0]), abs(e[1])))
