/* An old-style layer in plain C that passes clGetPlatformIDs on. With -DEMPTY it has no table at all. */
#include "../opencl.h"

static void *const *below;
static void *table[1];

static int pass_on(unsigned room, void **platforms, unsigned *count) { return ((list_platforms *)below[0])(room, platforms, count); }

int clGetLayerInfo(unsigned name, size_t room, void *value, size_t *size) {
    if (name != LAYER_API_VERSION) return INVALID_VALUE;
    *(unsigned *)value = 100;
    return 0;
}

int clInitLayer(unsigned offered, void *const *target, unsigned *length, void ***own) {
    below = target;
    table[0] = pass_on;
#ifndef EMPTY
    *length = 1;
    *own = table;
#endif
    return 0;
}
