"""The effective sample size, R-hat and credible interval of four chains."""

import arviz as az
import numpy as np

draws = np.random.RandomState(0).randn(4, 100)
print("RESULT %.0f %.2f %.2f" % (az.ess(draws), az.rhat(draws), az.hpd(draws.ravel())[1]))
