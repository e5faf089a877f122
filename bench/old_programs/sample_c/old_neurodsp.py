"""A band is filtered out of two tones, and its spectrum taken."""

import numpy as np
from neurodsp.filt import filter_signal
from neurodsp.spectral import compute_spectrum

t = np.arange(2000) / 200
x = filter_signal(np.sin(20 * np.pi * t) + 2 * np.sin(80 * np.pi * t), 200, "bandpass", (8, 12), remove_edges=False)
f, power = compute_spectrum(x, 200)
print("RESULT %.0f %.2f" % (f[power.argmax()], x.std()))
