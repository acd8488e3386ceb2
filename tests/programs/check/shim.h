/* A driver that stands in front of an ICD 2 driver, and plants one mistake in it. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <stdint.h>

/* What every object begins with. */
struct header {
    void **table;
    void *data;
};

/* On the 64-bit targets that the tests run on, each argument of OpenCL takes one such word. */
typedef uintptr_t word;
#define ANY_PARAMETERS word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l
#define ANY_ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l
typedef word any_function(ANY_PARAMETERS);

/* The driver's own function of that name, core or extension, or NULL. */
void *own_function(const char *name);
#define OWN(name) ((__typeof__(&name))own_function(#name))

/* The same, with the extensions that the shim lends to a driver that lacks them. */
void *sound_function(const char *name);
