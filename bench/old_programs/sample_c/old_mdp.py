"""Slow feature analysis finds the slow wave in a mixture."""

import mdp
import numpy as np

t = np.linspace(0, 6.28, 200)
x = np.c_[np.sin(t) + np.sin(11 * t), np.sin(t) - 2 * np.sin(11 * t)]
print("RESULT %.2f" % abs(np.corrcoef(mdp.nodes.SFANode(output_dim=1).execute(x)[:, 0], np.sin(t))[0, 1]))
