"""What the repairs raise."""

from ..._base.errors import BackendUnavailable


class GpuUnavailable(BackendUnavailable, ValueError):
    """thinc's own ``require_gpu`` raises ``ValueError``."""

    __module__ = "arrayshim._patch.repairs.gpu_access"  # what pickles will name
