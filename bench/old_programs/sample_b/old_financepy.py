"""The Black-Scholes value of a call."""

from financepy.finutils.FinDate import FinDate
from financepy.finutils.FinOptionTypes import FinOptionTypes
from financepy.market.curves.FinDiscountCurveFlat import FinDiscountCurveFlat
from financepy.products.equity.FinEquityModelTypes import FinEquityModelBlackScholes
from financepy.products.equity.FinEquityVanillaOption import FinEquityVanillaOption

today = FinDate(1, 1, 2015)
call = FinEquityVanillaOption(FinDate(1, 7, 2015), 100.0, FinOptionTypes.EUROPEAN_CALL)
print(
    "RESULT %.2f" % call.value(today, 100.0, FinDiscountCurveFlat(today, 0.05), 0.01, FinEquityModelBlackScholes(0.3))
)
