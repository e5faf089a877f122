"""The power spectrum of a light curve has its peak."""

import numpy as np
from stingray import Lightcurve, Powerspectrum

t = np.arange(256) / 32
p = Powerspectrum(Lightcurve(t, np.round(100 + 20 * np.sin(2 * np.pi * 3 * t))))
print("RESULT %.1f" % p.freq[p.power.argmax()])
