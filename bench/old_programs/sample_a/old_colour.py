"""An sRGB colour in Lab, and a colour temperature."""

import colour

lab = colour.XYZ_to_Lab(colour.sRGB_to_XYZ([0.8, 0.2, 0.1]))
print("RESULT", lab.round(1).tolist(), "%.0f" % colour.xy_to_CCT([0.3127, 0.329], "McCamy 1992"))
