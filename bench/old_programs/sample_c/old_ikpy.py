"""Inverse kinematics of an arm of two links."""

import numpy as np
from ikpy.chain import Chain
from ikpy.link import OriginLink, URDFLink

arm = Chain([OriginLink(), *(URDFLink(str(i), [i > 0, 0, 0], [0, 0, 0], [0, 0, 1]) for i in range(3))])
angles = arm.inverse_kinematics([1, 1, 0], initial_position=[0, 0.2, 0.5, 0])
print("RESULT", np.allclose(arm.forward_kinematics(angles)[:3, 3], [1, 1, 0], atol=0.01))
