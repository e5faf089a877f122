"""The step response and margin of a feedback loop."""

import control
import numpy as np

G = control.tf([2], [1, 3, 2, 0])
_, y = control.step_response(control.feedback(G, 1), np.linspace(0, 20, 100))
print("RESULT %.2f %.1f" % (y.max(), control.margin(G)[1]))
