"""A resampled tone equals the tone."""

import numpy as np
import resampy


def tone(sr):
    return np.sin(2 * np.pi * 440 * np.arange(sr) / sr)


y = resampy.resample(tone(22050), 22050, 16000)
print("RESULT", len(y), bool(abs(y - tone(16000))[200:-200].max() < 1e-2))
