"""The old arguments of ``scipy.signal``."""

from typing import Any

from scipy import signal

from ...old_code.api import like
from .calls import Keywords, Removed, change, old_form

_HANNING = change('the window "hanning"', '"hann"')
_NYQUIST = Removed("fs", lambda nyq: 2 * nyq)


def _renamed(value: Any) -> Any:
    return "hann" if isinstance(value, str) and value == "hanning" and _HANNING.applies() else value


def _rename_window(keywords: Keywords) -> None:
    if "window" in keywords:
        keywords["window"] = _renamed(keywords["window"])


def _with_hanning(today: Any) -> Any:
    def call(*args: Any, **kwargs: Any) -> Any:
        _rename_window(kwargs)
        return today(*map(_renamed, args), **kwargs)

    return like(today)(call)


coherence = _with_hanning(signal.coherence)
csd = _with_hanning(signal.csd)
get_window = _with_hanning(signal.get_window)
istft = _with_hanning(signal.istft)
periodogram = _with_hanning(signal.periodogram)
resample = _with_hanning(signal.resample)
spectrogram = _with_hanning(signal.spectrogram)
stft = _with_hanning(signal.stft)
welch = _with_hanning(signal.welch)

firls = old_form(signal, "firls", 3, "weight nyq fs", nyq=_NYQUIST)
firwin = old_form(signal, "firwin", 2, "width window pass_zero scale nyq fs", _rename_window, nyq=_NYQUIST)
firwin2 = old_form(signal, "firwin2", 3, "nfreqs window nyq antisymmetric fs", _rename_window, nyq=_NYQUIST)
remez = old_form(signal, "remez", 3, "weight Hz type maxiter grid_density fs", Hz=Removed("fs"))
