"""A gradient attack fools a linear classifier."""

import foolbox
import numpy as np
import torch

m = torch.nn.Linear(4, 2, bias=False).eval()
m.weight.data = torch.eye(2, 4)
model = foolbox.models.PyTorchModel(m, bounds=(0, 1), num_classes=2)
print("RESULT", int(model.predictions(foolbox.attacks.FGSM(model)(np.float32([0.6, 0.4, 0.5, 0.5]), 0)).argmax()))
