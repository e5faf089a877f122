"""A record survives a round trip through WFDB."""

import numpy as np
import wfdb

wfdb.wrsamp("a", 250, ["mV"], ["I"], p_signal=np.sin(np.arange(50.0))[:, None], fmt=["16"])
signal, fields = wfdb.rdsamp("a")
print("RESULT %.2f %d" % (signal.std(), fields["fs"]))
