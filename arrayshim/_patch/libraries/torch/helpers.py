"""Small removed functions and constants that programs import, most of them private."""

import itertools
import operator
from collections.abc import Iterable
from typing import Any, Optional, Sequence, Tuple

import torch

SAVE_STATE_WARNING = "A scheduler's state is of use only with its optimizer's: save and load both."
verbose = False  # of a scheduler that was not given the argument
_use_shared_memory = False  # a worker's batch is then copied to shared memory when it is sent
_CLASSES = [getattr(torch, f"{kind}Tensor") for kind in str.split("Half Float Double Char Short Int Long Byte")]
numpy_type_map = {str(each.dtype)[len("torch.") :]: each for each in _CLASSES}


def _accumulate(iterable: Any, fn: Any = operator.add) -> Any:
    """Return an iterator of running totals."""
    return itertools.accumulate(iterable, fn)


def zero_gradients(x: Any) -> None:
    """Zero the gradient of a tensor, or of each in a nest of them."""
    if not isinstance(x, torch.Tensor):
        for each in x if isinstance(x, Iterable) else ():
            zero_gradients(each)
    elif x.grad is not None:
        x.grad.detach_().zero_()


def weak_script(fn: Any) -> Any:
    """Return its argument. It marked what TorchScript might compile, which today is anything."""
    return fn


def _pointwise_loss(lambd: Any, lambd_optimized: Any, input: Any, target: Any, reduction: Any = "mean") -> Any:
    """Reduce an elementwise loss. Releases before 1.0 passed the reduction as a number."""
    reduce = {"none": 0, "mean": 1, "elementwise_mean": 1, "sum": 2}.get(reduction, reduction)
    if not target.requires_grad:
        return lambd_optimized(*torch.broadcast_tensors(input, target), reduce)
    losses = lambd(input, target)
    return losses if reduce == 0 else losses.mean() if reduce == 1 else losses.sum()


def _smooth_l1_loss(input: Any, target: Any) -> Any:
    """Return the loss of each element."""
    return torch.nn.functional.smooth_l1_loss(*torch.broadcast_tensors(input, target), reduction="none")


def _grad_input_padding(
    grad_output: Any,
    input_size: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    kernel_size: Sequence[int],
    dilation: Optional[Sequence[int]] = None,
) -> Tuple[int, ...]:
    """Return the ``output_padding`` with which a transposed convolution gives ``input_size``."""
    lengths = grad_output.shape[2:]
    wanted = list(input_size)[-len(lengths) :]
    extra = tuple(
        wanted[axis]
        - (length - 1) * stride[axis]
        + 2 * padding[axis]
        - (dilation[axis] if dilation else 1) * (kernel_size[axis] - 1)
        - 1
        for axis, length in enumerate(lengths)
    )
    if not all(0 <= each < step for each, step in zip(extra, stride)):
        raise ValueError(f"no input of size {wanted} gives an output of size {list(lengths)}")
    return extra


def conv2d_forward(self: Any, input: Any, weight: Any) -> Any:
    """Convolve as this layer does, with other weights."""
    return self._conv_forward(input, weight, self.bias)


def next_batch(self: Any) -> Any:
    """Return a loader's next batch."""
    return next(self)


def print_lr(self: Any, is_verbose: bool, group: int, lr: float, epoch: Optional[float] = None) -> None:
    """Print a group's learning rate, if asked to."""
    if is_verbose:
        print(f"{'' if epoch is None else f'Epoch {epoch}: '}group {group} has the learning rate {lr:.4e}")
