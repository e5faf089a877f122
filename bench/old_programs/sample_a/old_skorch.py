"""A classifier with scikit-learn's interface separates two blobs."""

import numpy as np
import torch
from skorch import NeuralNetClassifier

torch.manual_seed(0)
y = np.arange(40, dtype="int64") % 2
X = (np.random.RandomState(0).randn(40, 2) + 8 * y[:, None] - 4).astype("float32")
module = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.Softmax(-1))
net = NeuralNetClassifier(module, max_epochs=20, lr=0.1, verbose=0).fit(X, y)
print("RESULT %.1f" % (net.predict(X) == y).mean())
