"""Arithmetic in GF(256)."""

import galois

GF = galois.GF(2**8)
x, y = GF([45, 36, 7, 74]), GF([103, 146, 186, 83])
print("RESULT", (x * y).tolist(), (x / y).tolist(), (x + y).tolist())
