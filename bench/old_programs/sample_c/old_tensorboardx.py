"""A scalar and a histogram of a tensor are logged."""

import os

import torch
from tensorboardX import SummaryWriter

with SummaryWriter("log") as writer:
    writer.add_scalar("loss", torch.tensor(0.5), 0)
    writer.add_histogram("weights", torch.arange(10.0), 0)
print("RESULT", len(os.listdir("log")))
