"""Principal components of a hyperspectral image that was saved as ENVI."""

import numpy as np
import spectral

spectral.envi.save_image("a.hdr", np.random.RandomState(0).rand(6, 6, 4).astype("float32"))
image = spectral.open_image("a.hdr").load()
print("RESULT", np.round(spectral.principal_components(image).eigenvalues, 3).tolist())
