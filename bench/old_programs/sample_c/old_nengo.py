"""An ensemble of neurons represents a constant."""

import nengo

with nengo.Network(seed=0) as net:
    neurons = nengo.Ensemble(50, 1)
    nengo.Connection(nengo.Node(0.5), neurons)
    probe = nengo.Probe(neurons, synapse=0.03)
nengo.rc.set("decoder_cache", "enabled", "False")
with nengo.Simulator(net, progress_bar=False) as sim:
    sim.run(0.3)
print("RESULT %.1f" % sim.data[probe][-50:].mean())
