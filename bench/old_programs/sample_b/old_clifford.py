"""A rotor turns a vector by a right angle."""

import math

import clifford

layout, blades = clifford.Cl(3)
R = math.e ** (-math.pi / 4 * blades["e12"])
v = R * (blades["e1"] + 2 * blades["e3"]) * ~R
print("RESULT", [round(float(x), 3) + 0.0 for x in v.value[1:4]])
