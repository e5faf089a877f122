"""Functions and methods that are still there, but refuse arguments which they took."""

import functools
import inspect
from types import SimpleNamespace
from typing import Any, Callable

import torch
from torch.optim import lr_scheduler
from torch.utils.data import DataLoader

from ...old_code.api import Change, like, real_member
from .table import MASKED, OPTIMIZERS, SCHEDULERS

Function = Callable[..., Any]

_REPAIR = "torch-keywords"
_STFT = Change(_REPAIR, "torch.stft without return_complex", "torch.view_as_real(torch.stft(..., return_complex=True))")
_ISTFT = Change(_REPAIR, "torch.istft of a real tensor", "torch.istft(torch.view_as_complex(x), ...)")
_MASK = Change(_REPAIR, "a PyTorch mask of uint8", "mask.bool()")
_VERBOSE = Change(_REPAIR, "a PyTorch scheduler's verbose", "scheduler.get_last_lr()")
_BETAS = Change(_REPAIR, "an integer in Adam's betas", "floats")
_SOURCE = Change(_REPAIR, "Sampler(data_source)", "Sampler()")
_PREFETCH = Change(_REPAIR, "DataLoader(prefetch_factor=2) with no workers", "prefetch_factor=None")


def _stft(input: Any, *args: Any, **kwargs: Any) -> Any:
    is_said = len(args) > 8 or kwargs.get("return_complex") is not None
    window = args[3] if len(args) > 3 else kwargs.get("window")
    if is_said or input.is_complex() or (window is not None and window.is_complex()) or not _STFT.applies():
        return torch.stft(input, *args, **kwargs)
    return torch.view_as_real(torch.stft(input, *args, **{**kwargs, "return_complex": True}))


def _istft(input: Any, *args: Any, **kwargs: Any) -> Any:
    if not input.is_complex() and input.shape[-1:] == (2,) and _ISTFT.applies():
        input = torch.complex(*input.unbind(-1))
    return torch.istft(input, *args, **kwargs)


def _taking_bytes(todays: Function) -> Function:
    def masked(input: Any, mask: Any, *args: Any, **kwargs: Any) -> Any:
        is_of_bytes = getattr(mask, "dtype", None) is torch.uint8 and _MASK.applies()
        return todays(input, mask.bool() if is_of_bytes else mask, *args, **kwargs)

    return masked


def _taking_verbose(scheduler: type) -> Function:
    """The argument is kept as an attribute. It prints nothing, as in the last releases that had it."""
    todays = real_member(scheduler, "__init__")
    parameters = list(inspect.signature(todays).parameters)[1:]
    if "verbose" in parameters:
        return todays

    @functools.wraps(todays)
    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        # It came last, except in ReduceLROnPlateau before 1.7, where it stood in the place of today's threshold.
        is_early = parameters[4:5] == ["threshold"] and len(args) > 4 and isinstance(args[4], bool)
        place = 4 if is_early else len(parameters)
        if "verbose" in kwargs and _VERBOSE.applies():
            vars(self)["verbose"] = kwargs.pop("verbose")
        elif len(args) > place and _VERBOSE.applies():
            vars(self)["verbose"], args = args[place], args[:place] + args[place + 1 :]
        todays(self, *args, **kwargs)

    return __init__


def _taking_integers(optimizer: type) -> Function:
    todays = real_member(optimizer, "__init__")

    def as_floats(betas: Any) -> Any:
        has_integer = isinstance(betas, (tuple, list)) and any(isinstance(each, int) for each in betas)
        return tuple(map(float, betas)) if has_integer and _BETAS.applies() else betas

    @functools.wraps(todays)
    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        if "betas" in kwargs:
            kwargs["betas"] = as_floats(kwargs["betas"])
        todays(self, *args[:2], *map(as_floats, args[2:3]), *args[3:], **kwargs)

    return __init__


def start_sampler(self: Any, data_source: Any = None) -> None:
    """Take a source of data, which the base class never used."""
    if data_source is not None:
        _SOURCE.applies()


def start_loader(self: Any, *args: Any, **kwargs: Any) -> None:
    """Take 2, which was the default, as ``prefetch_factor`` where there are no workers."""
    workers = args[5] if len(args) > 5 else kwargs.get("num_workers", 0)
    if workers == 0 and kwargs.get("prefetch_factor") == 2 and _PREFETCH.applies():
        del kwargs["prefetch_factor"]
    real_member(DataLoader, "__init__")(self, *args, **kwargs)


# The table's rows name these.
functions = SimpleNamespace(
    stft=like(torch.stft)(_stft),
    istft=like(torch.istft)(_istft),
    **{name: like(getattr(torch, name))(_taking_bytes(getattr(torch, name))) for name in MASKED if name[-1] != "_"},
)
methods = SimpleNamespace(
    stft=_stft, istft=_istft, **{name: _taking_bytes(real_member(torch.Tensor, name)) for name in MASKED}
)
constructors = SimpleNamespace(
    **{name: _taking_verbose(getattr(lr_scheduler, name)) for name in SCHEDULERS},
    **{name: _taking_integers(getattr(torch.optim, name)) for name in OPTIMIZERS},
)
