"""A Cox model ranks patients by their risk."""

import numpy as np
import torch
import torchtuples as tt
from pycox.evaluation import EvalSurv
from pycox.models import CoxPH

torch.manual_seed(0)
x = np.random.RandomState(0).randn(40, 2).astype("float32")
y = np.exp(-x[:, 0]), np.ones(40, "float32")
m = CoxPH(torch.nn.Linear(2, 1, bias=False), tt.optim.Adam(0.1))
m.fit(x, y, 40, 40, verbose=False)
m.compute_baseline_hazards()
print("RESULT", bool(EvalSurv(m.predict_surv_df(x), *y, censor_surv="km").concordance_td() > 0.85))
