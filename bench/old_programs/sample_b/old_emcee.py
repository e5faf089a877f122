"""An ensemble samples a normal distribution."""

import emcee
import numpy as np

np.random.seed(0)
s = emcee.EnsembleSampler(10, 2, lambda x: -0.5 * np.sum((x - 3) ** 2))
s.run_mcmc(np.random.randn(10, 2), 400)
print("RESULT %.0f" % s.get_chain(discard=100, flat=True).mean())
