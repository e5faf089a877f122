"""The synchrosqueezed transform of a tone has one ridge."""

import numpy as np
from ssqueezepy import ssq_cwt

Tx = ssq_cwt(np.cos(2 * np.pi * 16 * np.arange(128) / 128))[0]
print("RESULT", Tx.shape, int(abs(Tx).sum(1).argmax()))
