/* Captured graphs, and the user objects that they own. A launch runs the nodes in the order of their capture. */
#include <stdlib.h>

#include "state.h"

enum { NO_DESTRUCTOR_SYNC = 1, MOVE_REFERENCES = 1 };

typedef struct {
    void *data;
    void (*destroy)(void *);
    unsigned references;
} user_object;

typedef struct {
    void (*perform)(context *, void *);
    void *data;
} node;

/* No call changes a graph's nodes, so an executable graph is one more reference to it. So is an unfinished launch. */
struct graph {
    unsigned references;
    size_t node_count, object_count;
    node *nodes;
    user_object **objects;
};

graph *new_graph(void) {
    graph *g = malloc(sizeof *g);
    *g = (graph){1};
    return g;
}

void add_node(graph *g, void (*perform)(context *, void *), void *data) {
    g->nodes = realloc(g->nodes, (g->node_count + 1) * sizeof *g->nodes);
    g->nodes[g->node_count++] = (node){perform, data};
}

int cuUserObjectCreate(user_object **out, void *data, void (*destroy)(void *), unsigned references, unsigned flags) {
    if (!destroy || !references || flags != NO_DESTRUCTOR_SYNC) return CU_INVALID_VALUE;
    *out = malloc(sizeof **out);
    **out = (user_object){data, destroy, references};
    return CU_OK;
}

int cuUserObjectRelease(user_object *object, unsigned count) {
    LOCKED;
    if (!object || !count || count > object->references) return CU_INVALID_VALUE;
    if (!(object->references -= count)) object->destroy(object->data), free(object);
    return CU_OK;
}

int cuGraphRetainUserObject(graph *g, user_object *object, unsigned count, unsigned flags) {
    LOCKED;
    if (!g || !object || !count || flags & ~MOVE_REFERENCES) return CU_INVALID_VALUE;
    if (!flags) object->references += count;
    g->objects = realloc(g->objects, (g->object_count + count) * sizeof *g->objects);
    while (count--) g->objects[g->object_count++] = object;
    return CU_OK;
}

int cuGraphDestroy(graph *g) {
    LOCKED;
    if (!g) return CU_INVALID_VALUE;
    if (--g->references) return CU_OK;
    for (size_t i = 0; i < g->node_count; i++) free(g->nodes[i].data);
    for (size_t i = 0; i < g->object_count; i++) cuUserObjectRelease(g->objects[i], 1);
    free(g->nodes), free(g->objects), free(g);
    return CU_OK;
}

int cuGraphExecDestroy(graph *g) { return cuGraphDestroy(g); }

int cuGraphGetNodes(graph *g, void **nodes, size_t *count) {
    LOCKED;
    if (!g || !count) return CU_INVALID_VALUE;
    if (nodes) return softgpu_unsupported("a list of a graph's nodes", CU_NOT_SUPPORTED);
    *count = g->node_count;
    return CU_OK;
}

int cuGraphInstantiateWithFlags(graph **out, graph *g, unsigned long long flags) {
    ENTER(c);
    if (!g) return CU_INVALID_VALUE;
    if (flags) return softgpu_unsupported("instantiating a graph with flags", CU_NOT_SUPPORTED);
    g->references++;
    *out = g;
    return CU_OK;
}

static void replay(context *c, void *data) {
    graph *g = *(graph **)data;
    for (size_t i = 0; i < g->node_count && !is_faulted(c); i++) g->nodes[i].perform(c, g->nodes[i].data);
    cuGraphDestroy(g);
}

int cuGraphLaunch(graph *g, stream *s) {
    ENTER(c);
    if (!g) return CU_INVALID_VALUE;
    TRY(check_stream(c, s));
    TRY(check_can_queue(c, s));
    if (is_capturing(c, s)) return softgpu_unsupported("capturing the launch of a graph", CU_NOT_SUPPORTED);
    graph **data = malloc(sizeof g);
    *data = g;
    g->references++;
    enqueue(c, s, replay, data);
    return CU_OK;
}
