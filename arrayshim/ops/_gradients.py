from .._interop.kinds import named_gradients

__all__ = ["named_gradients"]
