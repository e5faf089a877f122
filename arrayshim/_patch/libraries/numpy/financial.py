"""The financial functions. All but the rates of return solve one balance, for one of its terms:

pv * (1 + rate) ** nper + pmt * annuity(rate, nper, when) + fv = 0
"""

from typing import Any

import numpy as np

_PAID_IN_ADVANCE = {"begin": 1, "beginning": 1, "b": 1, "start": 1, 1: 1, "end": 0, "e": 0, "finish": 0, 0: 0}


def _in_advance(when: Any) -> Any:
    return _PAID_IN_ADVANCE[when] if np.ndim(when) == 0 else np.array([_in_advance(each) for each in when])


def _growth(rate: Any, nper: Any) -> Any:
    return np.add(1, rate) ** np.asarray(nper)


def _annuity(rate: Any, nper: Any, when: Any) -> Any:
    """Return what a payment of 1 in each period has grown to at the end."""
    rate = np.asarray(rate)
    grown = (1 + rate * _in_advance(when)) * (_growth(rate, nper) - 1)
    return np.where(rate == 0, nper, grown / np.where(rate == 0, 1, rate))


def fv(rate: Any, nper: Any, pmt: Any, pv: Any, when: Any = "end") -> Any:
    return -(np.multiply(pv, _growth(rate, nper)) + np.multiply(pmt, _annuity(rate, nper, when)))


def pv(rate: Any, nper: Any, pmt: Any, fv: Any = 0, when: Any = "end") -> Any:
    return -np.add(fv, np.multiply(pmt, _annuity(rate, nper, when))) / _growth(rate, nper)


def pmt(rate: Any, nper: Any, pv: Any, fv: Any = 0, when: Any = "end") -> Any:
    return -np.add(fv, np.multiply(pv, _growth(rate, nper))) / _annuity(rate, nper, when)


_balance_after = fv


def ipmt(rate: Any, per: Any, nper: Any, pv: Any, fv: Any = 0, when: Any = "end") -> Any:
    interest = np.multiply(rate, _balance_after(rate, np.subtract(per, 1), pmt(rate, nper, pv, fv, when), pv, when))
    return np.where(_in_advance(when), np.where(np.equal(per, 1), 0, interest / np.add(1, rate)), interest)


def ppmt(rate: Any, per: Any, nper: Any, pv: Any, fv: Any = 0, when: Any = "end") -> Any:
    return pmt(rate, nper, pv, fv, when) - ipmt(rate, per, nper, pv, fv, when)


def nper(rate: Any, pmt: Any, pv: Any, fv: Any = 0, when: Any = "end") -> Any:
    rate = np.asarray(rate)
    if not rate.all():
        return np.subtract(pv, fv) / pmt  # the sign is wrong, as it was in NumPy
    perpetuity = np.multiply(pmt, 1 + rate * _in_advance(when)) / rate
    return np.asarray(np.log((perpetuity - fv) / (perpetuity + pv)) / np.log1p(rate))


def rate(
    nper: Any, pmt: Any, pv: Any, fv: Any, when: Any = "end", guess: Any = None, tol: Any = None, maxiter: int = 100
) -> Any:
    """Find the rate by Newton's method. A step along the imaginary axis gives the slope."""
    found, nudge = 0.1 if guess is None else guess, 1e-30
    for _ in range(maxiter):
        excess = _balance_after(found + nudge * 1j, nper, pmt, pv, when) - np.asarray(fv)
        step = excess.real / excess.imag * nudge
        found = found - step
        if np.all(abs(step) < (1e-6 if tol is None else tol)):
            return found
    return found * np.nan


def npv(rate: Any, values: Any) -> Any:
    return np.divide(values, _growth(rate, np.arange(len(values)))).sum(axis=0)


def irr(values: Any) -> float:
    discounts = [root.real for root in np.roots(values[::-1]).tolist() if root.imag == 0 and root.real > 0]
    return min((1 / discount - 1 for discount in discounts), key=abs, default=np.nan)


def mirr(values: Any, finance_rate: Any, reinvest_rate: Any) -> Any:
    gains, costs = np.maximum(values, 0), np.minimum(values, 0)
    if not (gains.any() and costs.any()):
        return np.nan
    ratio = npv(reinvest_rate, gains) / -npv(finance_rate, costs)
    return ratio ** (1 / (len(values) - 1)) * (1 + reinvest_rate) - 1
