/* Stream capture, by the rules of the CUDA C++ Programming Guide, "Creating a Graph Using Stream Capture". */
#include <pthread.h>
#include <stdlib.h>

#include "state.h"

enum { MODE_GLOBAL, MODE_THREAD_LOCAL, MODE_RELAXED };
enum { STATUS_NONE, STATUS_ACTIVE, STATUS_INVALIDATED };

struct capture {
    capture *next;
    uint64_t id;
    graph *graph;
    pthread_t thread;
    int mode, invalidated, count;
    stream *members[CAPTURE_STREAMS];   /* the first began it */
    captured_place at[CAPTURE_STREAMS]; /* the end of each */
};

static capture *active;
static __thread int thread_mode;

static int invalidate(capture *k, int status) { return k->invalidated = 1, status; }

static captured_place *end_in(capture *k, const stream *s) {
    int i = 0;
    while (k->members[i] != s) i++;
    return &k->at[i];
}

static capture *capture_with(uint64_t id) {
    capture *k = active;
    while (k && k->id != id) k = k->next;
    return k;
}

/* The legacy stream would wait for a blocking stream that is being captured. */
static capture *blocking_capture(context *c, stream *s) {
    for (capture *k = (uintptr_t)s <= 1 ? active : NULL; k; k = k->next)
        for (int i = 0; i < k->count; i++)
            if (k->members[i]->owner == c && !(k->members[i]->flags & NON_BLOCKING)) return k;
    return NULL;
}

int is_capturing(context *c, stream *s) { return active && resolve(c, s)->capture; }

int check_can_queue(context *c, stream *s) {
    capture *k = blocking_capture(c, s);
    if (k) return invalidate(k, CU_CAPTURE_IMPLICIT);
    return is_capturing(c, s) && resolve(c, s)->capture->invalidated ? CU_CAPTURE_INVALIDATED : CU_OK;
}

int check_unsafe_call(void) {
    for (capture *k = thread_mode == MODE_RELAXED ? NULL : active; k; k = k->next) {
        int is_own = pthread_equal(k->thread, pthread_self());
        if (is_own ? k->mode != MODE_RELAXED : k->mode == MODE_GLOBAL && thread_mode == MODE_GLOBAL)
            return invalidate(k, CU_CAPTURE_UNSUPPORTED);
    }
    return CU_OK;
}

int check_can_wait_for_stream(context *c, stream *s) {
    TRY(check_can_queue(c, s));
    return is_capturing(c, s) ? invalidate(resolve(c, s)->capture, CU_CAPTURE_UNSUPPORTED) : check_unsafe_call();
}

int check_can_wait_for_context(context *c) {
    for (capture *k = active; k; k = k->next)
        if (k->members[0]->owner == c) return invalidate(k, CU_CAPTURE_UNSUPPORTED);
    return CU_OK;
}

int check_can_wait_for_event(const captured_place *place) {
    capture *k = capture_with(place->capture);
    if (k) invalidate(k, 0);
    return place->capture ? CU_CAPTURED_EVENT : check_unsafe_call();
}

int thread_is_capturing(void) {
    for (capture *k = active; k; k = k->next)
        if (pthread_equal(k->thread, pthread_self())) return 1;
    return 0;
}

void capture_task(stream *s, void (*perform)(context *, void *), void *data) {
    capture *k = s->capture;
    captured_place *end = end_in(k, s);
    end->nodes[end - k->at]++;
    add_node(k->graph, perform, data);
}

captured_place captured_end_of(context *c, stream *s) {
    return is_capturing(c, s) ? *end_in(resolve(c, s)->capture, resolve(c, s)) : (captured_place){0};
}

int wait_in_capture(context *c, stream *s, const captured_place *place) {
    capture *k = capture_with(place->capture), *own = resolve(c, s)->capture;
    if (!k) return own ? invalidate(own, CU_CAPTURE_ISOLATION) : CU_INVALID_VALUE;
    if (own && own != k) return invalidate(own, invalidate(k, CU_CAPTURE_MERGE));
    if ((uintptr_t)s <= 1) return invalidate(k, CU_CAPTURE_IMPLICIT);
    s = resolve(c, s);
    if (!own) {
        if (k->count == CAPTURE_STREAMS) return softgpu_unsupported("a capture of so many streams", CU_NOT_SUPPORTED);
        s->capture = k;
        k->at[k->count].capture = k->id;
        k->members[k->count++] = s;
    }
    captured_place *end = end_in(k, s);
    for (int i = 0; i < k->count; i++)
        if (end->nodes[i] < place->nodes[i]) end->nodes[i] = place->nodes[i];
    return CU_OK;
}

int cuStreamBeginCapture_v2(stream *s, int mode) {
    static uint64_t ids;
    ENTER(c);
    TRY(check_stream(c, s));
    if ((uintptr_t)s <= 1) return CU_CAPTURE_UNSUPPORTED;
    if (mode < MODE_GLOBAL || mode > MODE_RELAXED) return CU_INVALID_VALUE;
    s = resolve(c, s);
    if (s->capture) return CU_ILLEGAL_STATE;
    capture *k = malloc(sizeof *k);
    *k = (capture){active, ++ids, new_graph(), pthread_self(), mode, .count = 1, .members = {s}};
    k->at[0].capture = k->id;
    active = s->capture = k;
    return CU_OK;
}

int cuStreamEndCapture(stream *s, graph **out) {
    ENTER(c);
    TRY(check_stream(c, s));
    s = resolve(c, s);
    capture *k = s->capture, **link = &active;
    *out = NULL;
    if (!k) return CU_ILLEGAL_STATE;
    if (s != k->members[0]) return invalidate(k, CU_CAPTURE_UNMATCHED);
    if (k->mode != MODE_RELAXED && !pthread_equal(k->thread, pthread_self())) return CU_CAPTURE_WRONG_THREAD;
    int status = k->invalidated ? CU_CAPTURE_INVALIDATED : CU_OK;
    for (int i = 0; i < k->count; i++) {
        if (!status && k->at[0].nodes[i] < k->at[i].nodes[i]) status = CU_CAPTURE_UNJOINED;
        k->members[i]->capture = NULL;
    }
    while (*link != k) link = &(*link)->next;
    *link = k->next;
    if (status) cuGraphDestroy(k->graph);
    else *out = k->graph;
    free(k);
    return status;
}

int cuStreamGetCaptureInfo_v2(stream *s, int *status, uint64_t *id, graph **g, void *dependencies, size_t *count) {
    ENTER(c);
    TRY(check_any_stream(s));
    if (dependencies || count) return softgpu_unsupported("a list of a capture's dependencies", CU_NOT_SUPPORTED);
    if (blocking_capture(c, s)) return CU_CAPTURE_IMPLICIT;
    capture *k = resolve(c, s)->capture;
    *status = !k ? STATUS_NONE : k->invalidated ? STATUS_INVALIDATED : STATUS_ACTIVE;
    if (*status == STATUS_ACTIVE && id) *id = k->id;
    if (*status == STATUS_ACTIVE && g) *g = k->graph;
    return CU_OK;
}

int cuStreamIsCapturing(stream *s, int *status) { return cuStreamGetCaptureInfo_v2(s, status, NULL, NULL, NULL, NULL); }

int cuThreadExchangeStreamCaptureMode(int *mode) {
    int before = thread_mode;
    if (*mode < MODE_GLOBAL || *mode > MODE_RELAXED) return CU_INVALID_VALUE;
    thread_mode = *mode;
    *mode = before;
    return CU_OK;
}
