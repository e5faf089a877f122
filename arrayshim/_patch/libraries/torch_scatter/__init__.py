"""Gives old code a ``torch_scatter`` in plain PyTorch, where the real one is missing or cannot load."""

from ...engine.patch import Repair
from ...old_code.library import Library

LIBRARY = Library(
    "torch_scatter", __name__, [Repair("torch-scatter", "torch_scatter is missing, or cannot load")], is_replaced=True
)
