"""A recording is filtered and cut in epochs."""

import mne
import numpy as np

t = np.arange(1000) / 100
raw = mne.io.RawArray([np.sin(2 * np.pi * 5 * t) + np.sin(2 * np.pi * 40 * t)], mne.create_info(1, 100.0, "eeg"))
raw.filter(None, 20)
epochs = mne.Epochs(raw, mne.make_fixed_length_events(raw, duration=1.0), tmin=0, tmax=0.5, baseline=None)
print("RESULT %.2f" % epochs.average().data.std())
