"""The partition function and marginals of a chain and of a dependency tree."""

import torch
import torch_struct

chain = torch_struct.LinearChainCRF(torch.arange(12.0).sin().reshape(1, 3, 2, 2))
tree = torch_struct.DependencyCRF(torch.arange(9.0).sin().reshape(1, 3, 3))
print("RESULT %.3f %.1f %.3f" % (chain.partition.item(), chain.marginals.sum().item(), tree.partition.item()))
