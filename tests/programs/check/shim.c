/* The shim's entry points, and its mistakes. These variables steer it:
 *
 *   SHIM_DRIVER    the library behind it
 *   SHIM_MISTAKE   one of the names that `makes` is asked about below
 *   SHIM_FUNCTION  the function that has the mistake
 *   SHIM_OTHER     for a wrong function, the one that is given in its place
 *   SHIM_OUTPUT    the position of the argument that receives the object, if the function does not return it
 *   SHIM_WHEN      "POSITION MASK VALUE": the mistake shows only if that argument, masked, has that value
 */
#include "shim.h"
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLOT_COUNT = 150, PLATFORM_IDS_SLOT = 0, UNLOAD_COMPILER_SLOT = 31 };

static void *(*own_extension_address)(const char *);
static void *(*own_address)(cl_platform_id, const char *);
static cl_int (*own_set_data)(cl_platform_id, void *);
static cl_platform_id platform;

static void *dispatch_data;
static _Thread_local int has_set_data;
static int has_listed_devices;

static const char *setting(const char *name) { return getenv(name) ? getenv(name) : ""; }
static int makes(const char *mistake) { return !strcmp(setting("SHIM_MISTAKE"), mistake); }
static any_function *spoilt_function(void) { return sound_function(setting("SHIM_FUNCTION")); }

void *own_function(const char *name) {
    __typeof__(own_address) for_platform = own_address(platform, "clGetExtensionFunctionAddressForPlatform");
    void *core = own_address(platform, name);
    return core ? core : for_platform(platform, name);
}

static struct header *first_device(void) {
    cl_device_id device = NULL;
    OWN(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    return (struct header *)device;
}

/* Objects without their dispatch data */

static int meets_condition(const word *arguments) {
    unsigned position, mask, value;
    if (sscanf(setting("SHIM_WHEN"), "%u %u %u", &position, &mask, &value) != 3) return 1;
    return (arguments[position] & mask) == value;
}

static word give_bare_object(ANY_PARAMETERS) {
    static atomic_int callers;
    word arguments[] = {ANY_ARGUMENTS};
    int has_company = atomic_fetch_add(&callers, 1) > 0;
    word result = spoilt_function()(ANY_ARGUMENTS);
    atomic_fetch_sub(&callers, 1);

    struct header **place = getenv("SHIM_OUTPUT") ? (void *)arguments[atoi(setting("SHIM_OUTPUT"))] : &result;
    int is_due = makes("bare") || (makes("race") && has_company) || (makes("thread-local") && !has_set_data);
    int has_succeeded = !getenv("SHIM_OUTPUT") || (cl_int)result == CL_SUCCESS;
    if (!has_succeeded || !meets_condition(arguments) || !place || !*place) return result;
    if (is_due) (*place)->data = NULL;
    if (makes("remembers-data")) {
        static void *first_data;
        if (!first_data) first_data = (*place)->data;
        (*place)->data = first_data;
    }
    return result;
}

static any_function *programs_callback;

static word call_with_bare_object(ANY_PARAMETERS) {
    struct header copy = {((struct header *)a)->table, NULL};
    a = (word)&copy;
    return programs_callback(ANY_ARGUMENTS);
}

/* SHIM_OUTPUT is the position of the callback here. */
static word register_callback(ANY_PARAMETERS) {
    word *callback = (word *[]){&a, &b, &c, &d, &e, &f, &g, &h}[atoi(setting("SHIM_OUTPUT"))];
    if (*callback) {
        programs_callback = (any_function *)*callback;
        *callback = (word)call_with_bare_object;
    }
    return spoilt_function()(ANY_ARGUMENTS);
}

static cl_int device_ids(cl_platform_id id, cl_device_type type, cl_uint room, cl_device_id *out, cl_uint *count) {
    has_listed_devices = 1;
    if (makes("lazy-device")) first_device()->data = dispatch_data;
    return OWN(clGetDeviceIDs)(id, type, room, out, count);
}

/* The dispatch data */

static cl_int set_data(cl_platform_id id, void *data) {
    if (id != platform) return own_set_data(id, data);
    int is_second_call = dispatch_data != NULL;
    if (is_second_call && makes("refuses-again")) return CL_INVALID_OPERATION;
    if (is_second_call && makes("aborts-again")) {
        fputs("shim: the dispatch data is set already\n", stderr);
        abort();
    }
    cl_int status = own_set_data(id, data);
    if (is_second_call && makes("stale-device")) first_device()->data = dispatch_data;
    if (!is_second_call && has_listed_devices && makes("early-device")) first_device()->data = NULL;
    if (!has_listed_devices && makes("lazy-device")) first_device()->data = NULL;
    dispatch_data = data;
    has_set_data = 1;
    return status;
}

/* The old table */

static word need_dispatch_data(ANY_PARAMETERS) {
    if (!dispatch_data) abort();
    return spoilt_function()(ANY_ARGUMENTS);
}

static void spoil_table(void) {
    static void *table[SLOT_COUNT];
    void **own_table = ((struct header *)platform)->table;
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        int is_tag = slot == PLATFORM_IDS_SLOT || slot == UNLOAD_COMPILER_SLOT;
        int is_meant = own_table[slot] && own_table[slot] == own_function(setting("SHIM_FUNCTION"));
        table[slot] = own_table[slot];
        if (!is_tag && makes("empty-table")) table[slot] = NULL;
        if (is_meant && makes("empty-slot")) table[slot] = NULL;
        if (is_meant && makes("table-needs-data")) table[slot] = need_dispatch_data;
        if (is_meant && (makes("wrong-slot") || makes("wrong-everywhere"))) {
            table[slot] = own_function(setting("SHIM_OTHER"));
        }
    }
    ((struct header *)platform)->table = table;
}

/* Entry points */

/* This serves for core functions and for extensions alike. */
static void *function_address(cl_platform_id id, const char *name) {
    if (id != platform) return NULL;
    if (!strcmp(name, setting("SHIM_FUNCTION"))) {
        if (makes("bare") || makes("race") || makes("thread-local") || makes("remembers-data")) return give_bare_object;
        if (makes("callback")) return register_callback;
        if (makes("wrong-function") || makes("wrong-everywhere")) return sound_function(setting("SHIM_OTHER"));
    }
    if (!strcmp(name, "clGetExtensionFunctionAddressForPlatform")) return function_address;
    if (!strcmp(name, "clGetDeviceIDs")) return device_ids;
    return sound_function(name);
}

static cl_int platform_ids(cl_uint room, cl_platform_id *out, cl_uint *count) {
    __typeof__(&platform_ids) own = own_extension_address("clIcdGetPlatformIDsKHR");
    if (!platform && own(1, &platform, NULL) == CL_SUCCESS) spoil_table();
    return own(room, out, count);
}

static cl_int platform_info(cl_platform_id id, cl_platform_info name, size_t room, void *out, size_t *size) {
    return OWN(clGetPlatformInfo)(id, name, room, out, size);
}

__attribute__((constructor)) static void open_driver(void) {
    own_extension_address = dlsym(dlopen(setting("SHIM_DRIVER"), RTLD_LAZY), "clGetExtensionFunctionAddress");
    own_address = own_extension_address("clIcdGetFunctionAddressForPlatformKHR");
    own_set_data = own_extension_address("clIcdSetPlatformDispatchDataKHR");
}

void *clGetExtensionFunctionAddress(const char *name) {
    if (!strcmp(name, "clIcdGetPlatformIDsKHR")) return platform_ids;
    if (!strcmp(name, "clIcdGetFunctionAddressForPlatformKHR")) return function_address;
    if (!strcmp(name, "clIcdSetPlatformDispatchDataKHR")) return set_data;
    if (!strcmp(name, "clGetPlatformInfo")) return platform_info;
    return NULL;
}
