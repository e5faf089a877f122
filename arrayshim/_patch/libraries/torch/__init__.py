"""Gives old code the PyTorch of its time."""

from ...engine.patch import Repair
from ...old_code.library import Library

LIBRARY = Library(
    "PyTorch",
    __name__,
    [Repair("torch-names", "PyTorch removed names such as torch._six and torch.symeig")],
    before_numpy_2="2.2",
)
