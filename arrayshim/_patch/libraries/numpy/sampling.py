"""The random functions that old code gave ragged lists. They refuse one before they draw a number."""

import numpy as np

from .ragged import ragged_arguments
from .retrying import retrying

choice = retrying(np.random.choice, ragged_arguments)
permutation = retrying(np.random.permutation, ragged_arguments)
