"""The Fourier transforms from before complex tensors. A last axis of two holds the real and the imaginary part."""

from types import ModuleType
from typing import Any, List, Optional

import torch
from torch import Tensor

from ...old_code.api import Change


def _axes(signal_ndim: int) -> List[int]:
    if signal_ndim < 1 or signal_ndim > 3:
        raise RuntimeError("signal_ndim must be 1, 2 or 3")
    return [axis - signal_ndim for axis in range(signal_ndim)]


def _norm(normalized: bool) -> str:
    return "ortho" if normalized else "backward"


def _joined(parts: Tensor) -> Tensor:
    if parts.size(-1) != 2:
        raise RuntimeError("the last dimension must have size 2, for the real and the imaginary part")
    return torch.complex(parts[..., 0], parts[..., 1])


def _split(values: Tensor) -> Tensor:
    return torch.stack([values.real, values.imag], -1).contiguous()


def fft(input: Tensor, signal_ndim: int, normalized: bool = False) -> Tensor:
    """Transform the last ``signal_ndim`` axes of a complex signal."""
    return _split(torch.fft.fftn(_joined(input), dim=_axes(signal_ndim), norm=_norm(normalized)))


def ifft(input: Tensor, signal_ndim: int, normalized: bool = False) -> Tensor:
    """Undo ``fft``."""
    return _split(torch.fft.ifftn(_joined(input), dim=_axes(signal_ndim), norm=_norm(normalized)))


def rfft(input: Tensor, signal_ndim: int, normalized: bool = False, onesided: bool = True) -> Tensor:
    """Transform the last ``signal_ndim`` axes of a real signal."""
    if onesided:
        return _split(torch.fft.rfftn(input, dim=_axes(signal_ndim), norm=_norm(normalized)))
    return _split(torch.fft.fftn(input, dim=_axes(signal_ndim), norm=_norm(normalized)))


def irfft(
    input: Tensor,
    signal_ndim: int,
    normalized: bool = False,
    onesided: bool = True,
    signal_sizes: Optional[List[int]] = None,
) -> Tensor:
    """Undo ``rfft``. Only half of a spectrum is read. Without ``signal_sizes``, a one-sided one gives an odd length."""
    spectrum = _joined(input)
    held = list(spectrum.shape[-signal_ndim:])
    sizes = held[:-1] + [2 * held[-1] - 1 if onesided else held[-1]]
    if signal_sizes is not None and len(signal_sizes) > 0:
        sizes = list(signal_sizes)
        if sizes[:-1] + [sizes[-1] // 2 + 1 if onesided else sizes[-1]] != held:
            raise RuntimeError("signal_sizes does not fit the shape of the spectrum")
    signal = torch.fft.irfftn(spectrum, sizes, _axes(signal_ndim), _norm(normalized))
    if not onesided and input.requires_grad:  # the gradient went to both halves, as if both had been read
        whole = torch.fft.ifftn(spectrum, sizes, _axes(signal_ndim), _norm(normalized)).real
        signal = signal.detach() + (whole - whole.detach())
    return signal.contiguous()


class _FunctionAndModule(ModuleType):
    """``torch.fft`` was a function until 1.7, and is a module since. Old code may mean either."""

    def __call__(self, input: Tensor, signal_ndim: int, normalized: bool = False) -> Tensor:
        _CALLED.applies()
        return fft(input, signal_ndim, normalized)

    def __getattr__(self, name: str) -> Any:
        return getattr(torch.fft, name)

    def __dir__(self) -> List[str]:
        return dir(torch.fft)


_CALLED = Change("torch-keywords", "torch.fft()", "torch.fft.fftn")
function_and_module = _FunctionAndModule("torch.fft", torch.fft.__doc__)
