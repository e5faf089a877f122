"""The sun's position and the clear sky's light at noon."""

import pandas as pd
import pvlib

times = pd.DatetimeIndex(["2020-06-21 12:00"], tz="UTC")
zenith = pvlib.solarposition.get_solarposition(times, 50, 0).apparent_zenith
print("RESULT %.1f %.0f" % (zenith.iloc[0], pvlib.clearsky.haurwitz(zenith).ghi.iloc[0]))
