"""A trainer and an evaluator on two classes."""

import torch
from ignite.engine import create_supervised_evaluator, create_supervised_trainer
from ignite.metrics import Accuracy

torch.manual_seed(0)
data, m = [(torch.eye(2), torch.arange(2))] * 5, torch.nn.Linear(2, 2)
create_supervised_trainer(m, torch.optim.SGD(m.parameters(), 0.5), torch.nn.CrossEntropyLoss()).run(data, 5)
print("RESULT %.1f" % create_supervised_evaluator(m, {"right": Accuracy()}).run(data).metrics["right"])
