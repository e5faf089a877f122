"""Variational inference finds the mean of a normal."""

import pyro
import pyro.distributions as dist
import torch
from pyro.infer import SVI, Trace_ELBO
from pyro.infer.autoguide import AutoDelta


def model(data):
    mean = pyro.sample("mean", dist.Normal(0.0, 10.0))
    with pyro.plate("data", len(data)):
        pyro.sample("seen", dist.Normal(mean, 1.0), obs=data)


pyro.set_rng_seed(0)
guide = AutoDelta(model)
svi = SVI(model, guide, pyro.optim.Adam({"lr": 0.2}), Trace_ELBO())
for _ in range(200):
    svi.step(torch.tensor([1.0, 2, 3]))
print("RESULT %.1f" % guide.median()["mean"].item())
