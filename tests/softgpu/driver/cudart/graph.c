/* Stream capture and graphs. */
#include "runtime.h"

FORWARD(cudaStreamBeginCapture, (stream *s, int mode), cuStreamBeginCapture_v2(s, mode))
FORWARD(cudaStreamEndCapture, (stream *s, graph **out), cuStreamEndCapture(s, out))
FORWARD(cudaGraphInstantiateWithFlags, (graph **out, graph *g, unsigned long long flags),
        cuGraphInstantiateWithFlags(out, g, flags))
FORWARD(cudaGraphLaunch, (graph *g, stream *s), cuGraphLaunch(g, s))
FORWARD(cudaGraphDestroy, (graph *g), cuGraphDestroy(g))
FORWARD(cudaGraphExecDestroy, (graph *g), cuGraphExecDestroy(g))
#if TOOLKIT_VERSION >= 12000
FORWARD(cudaGraphInstantiate, (graph **out, graph *g, unsigned long long flags),
        cuGraphInstantiateWithFlags(out, g, flags))
#endif
