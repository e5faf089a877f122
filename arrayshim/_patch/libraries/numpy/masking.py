"""The functions of numpy.ma that hand their ``copy`` to numpy.array."""

import numpy as np

from .creation import copy_if_needed
from .retrying import retrying

masked_equal = retrying(np.ma.masked_equal, copy_if_needed)
masked_greater = retrying(np.ma.masked_greater, copy_if_needed)
masked_greater_equal = retrying(np.ma.masked_greater_equal, copy_if_needed)
masked_less = retrying(np.ma.masked_less, copy_if_needed)
masked_less_equal = retrying(np.ma.masked_less_equal, copy_if_needed)
masked_not_equal = retrying(np.ma.masked_not_equal, copy_if_needed)
masked_where = retrying(np.ma.masked_where, copy_if_needed)
