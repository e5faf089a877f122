"""Gives old code the PyTorch of its time."""

from ...engine.patch import Repair
from ...old_code.library import Library

_REFUSALS = (
    r"stft requires the return_complex|istft requires a complex|unexpected keyword argument 'verbose'"
    r"|masked_\w+ only supports boolean masks|masked_select: expected BoolTensor|betas must be either both floats"
    r"|prefetch_factor option could only be specified|with a bool tensor is not supported|Legacy autograd function"
)

LIBRARY = Library(
    "PyTorch",
    __name__,
    [
        Repair(
            "torch-names",
            "PyTorch removed names such as torch._six and torch.symeig",
            {"torch.jit._recursive": "scripting.resolve_as_the_source_would"},
        ),
        Repair("torch-keywords", "PyTorch refuses old arguments, such as a scheduler's verbose", symptom=_REFUSALS),
    ],
    before_numpy_2="2.2",
)
