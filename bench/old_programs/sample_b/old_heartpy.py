"""The heart rate in a recording that comes with the package."""

import heartpy as hp

_, measures = hp.process(hp.load_exampledata(0)[0], 100.0)
print("RESULT %.1f %.1f" % (measures["bpm"], measures["rmssd"]))
