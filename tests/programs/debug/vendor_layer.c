/* A layer that offers a function which cl.xml does not have, and which makes buffers behind the debug layer's back. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <string.h>

static const cl_icd_dispatch *below;
static cl_icd_dispatch table;

static cl_mem make_buffer(cl_context context) { return below->clCreateBuffer(context, 0, 4000, NULL, NULL); }

static void *address(cl_platform_id platform, const char *name) {
    if (!strcmp(name, "clMakeBufferVENDOR")) return make_buffer;
    return below->clGetExtensionFunctionAddressForPlatform(platform, name);
}

cl_int clGetLayerInfo(cl_uint name, size_t room, void *value, size_t *size) {
    if (name != 0x4240) return CL_INVALID_VALUE;
    *(cl_uint *)value = 100;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *own_count, const cl_icd_dispatch **own) {
    below = target;
    table.clGetExtensionFunctionAddressForPlatform = address;
    *own_count = sizeof table / sizeof(void *);
    *own = &table;
    return CL_SUCCESS;
}
