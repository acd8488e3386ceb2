/* A driver whose functions do nothing, so that all that is measured is the loader. With -DICD2 it is ICD 2, with
   -DLACKS=slot that slot is NULL, and with -DLAYER=slot it is a layer that passes that one function on.
   The SLOT_ macros come from the command line. */
#include <stdint.h>
#include <string.h>

static void *table[SLOT_COUNT];

static int answer(const void *value, size_t size, void *out, size_t *size_out) {
    if (out) memcpy(out, value, size);
    if (size_out) *size_out = size;
    return 0;
}

#ifdef LAYER

static void *const *below;

static int pass_on(void *handle, long a, long b, long c) { return ((int (*)(void *, long, long, long))below[LAYER])(handle, a, b, c); }

int clGetLayerInfo(unsigned name, size_t room, void *out, size_t *size) {
    return name == 0x4240 ? answer(&(unsigned){100}, sizeof(unsigned), out, size) : -30;
}

int clInitLayer(unsigned offered, void *const *target, unsigned *length, void ***own) {
    below = target;
    table[LAYER] = pass_on;
    *length = offered < SLOT_COUNT ? offered : SLOT_COUNT;
    *own = table;
    return 0;
}

int clInitLayerWithProperties(unsigned offered, void *const *target, unsigned *length, void ***own, const void *properties) {
    return clInitLayer(offered, target, length, own);
}

int clDeinitLayer(void) { return 0; }

#else

/* The platform, which also serves as every other object. */
static struct { void **dispatch, *dispatch_data; } idle_object = {table};

static int nothing(void) { return 0; }
static int no_devices(void) { return -1; }

static int platform_info(void *platform, unsigned name, size_t room, void *out, size_t *size) {
    const char *text = name == 0x901 ? "OpenCL 3.1 idle" : name == 0x904 ? "cl_khr_icd" : "IDLE";
    return name == 0x921 ? -30 : answer(text, strlen(text) + 1, out, size);
}

static int platform_ids(unsigned room, void **out, unsigned *count) {
    for (int slot = 0; slot < SLOT_COUNT; slot++) table[slot] = nothing;
    table[SLOT_clGetPlatformInfo] = platform_info;
    table[SLOT_clGetDeviceIDs] = no_devices;
#ifdef LACKS
    table[LACKS] = NULL;
#endif
#ifdef ICD2
    /* Only the tags, so that a loader without ICD 2 cannot pass for one. */
    memset(table, 0, sizeof table);
    table[SLOT_clGetPlatformIDs] = table[SLOT_clUnloadCompiler] = (void *)(uintptr_t)TAG;
#endif
    if (out) *out = &idle_object;
    if (count) *count = 1;
    return 0;
}

#ifdef ICD2
static void *function_address(void *platform, const char *name) {
    if (!strcmp(name, "clGetPlatformInfo")) return platform_info;
    return strcmp(name, "clGetDeviceIDs") ? nothing : no_devices;
}

static int set_dispatch_data(void *platform, void *data) {
    idle_object.dispatch_data = data;
    return 0;
}
#endif

void *clGetExtensionFunctionAddress(const char *name) {
#ifdef ICD2
    if (!strcmp(name, "clIcdGetFunctionAddressForPlatformKHR")) return function_address;
    if (!strcmp(name, "clIcdSetPlatformDispatchDataKHR")) return set_dispatch_data;
#endif
    if (!strcmp(name, "clGetPlatformInfo")) return platform_info;
    return strcmp(name, "clIcdGetPlatformIDsKHR") ? NULL : platform_ids;
}

#endif
