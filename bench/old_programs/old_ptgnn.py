"""Five steps of training with max, min, sum and log_softmax from torch_scatter, empty groups included."""

import torch
from ptgnn.neuralmodels.gnn.messagepassing.gatedmessagepassing import GatedMessagePassingLayer
from ptgnn.neuralmodels.gnn.messagepassing.pna_aggregation import PnaMessageAggregation
from ptgnn.neuralmodels.reduceops import varsizedsummary as v

torch.manual_seed(0)
x, src, dst, graph = torch.randn(30, 8), torch.randint(30, (60,)), torch.randint(30, (60,)), torch.arange(30) % 3
layer = GatedMessagePassingLayer(8, 8, 1, "max")
pool = v.SelfAttentionVarSizedElementReduce(8, 8, 1, v.SimpleVarSizedElementReduce("mean"))
down = torch.nn.Linear(120, 8)


def loss():
    h = layer(x, [(src, dst)], graph, {}, {}, [torch.zeros(60, 0)])
    h = h + torch.tanh(down(PnaMessageAggregation()(h[torch.arange(60) % 30], torch.arange(60) // 2, 30)))
    return (pool(v.ElementsToSummaryRepresentationInput(h, graph, torch.tensor(3))) - 1).square().mean()


model = torch.nn.ModuleList([layer, pool, down])
optimizer = torch.optim.Adam(model.parameters(), 1e-3)
for _ in range(5):
    optimizer.zero_grad()
    value = loss()
    value.backward()
    optimizer.step()
print("RESULT %.3f" % value.item())
