"""Two networks are cascaded, and saved as Touchstone."""

import numpy as np
import skrf as rf

n = rf.Network(frequency=rf.Frequency(1, 2, 3, "ghz"), s=np.tile([[0.1, 0.8j], [0.8j, 0.2]], (3, 1, 1)), name="a")
(n**n).write_touchstone("b")
print("RESULT %.2f" % rf.Network("b.s2p").s_db[0, 1, 0])
