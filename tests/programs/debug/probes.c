/* A correct program that asks questions whose answer is an error, and releases its objects as late as it can. */
#include "rig.h"

static void release_at_exit(void) { OK(clReleaseMemObject(x)); }

__attribute__((destructor)) static void release_in_a_destructor(void) { OK(clReleaseContext(context)); }

int main(void) {
    atexit(release_at_exit);
    find_device();
    cl_uint count;
    cl_int status;
    size_t size;
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ACCELERATOR, 0, NULL, &count) == CL_DEVICE_NOT_FOUND);
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    OK(clReleaseContext(clCreateContext(NULL, 1, &device, NULL, NULL, NULL)));
    /* PoCL returns a context with this error, perhaps at the address of the last one. */
    cl_context empty = clCreateContextFromType(properties, CL_DEVICE_TYPE_ACCELERATOR, NULL, NULL, &status);
    CHECK(status == CL_DEVICE_NOT_FOUND);
    if (empty) OK(clReleaseContext(empty));
    CHECK(clGetDeviceInfo(device, 0x4FF0, sizeof count, &count, NULL) == CL_INVALID_VALUE);
    CHECK(clGetPlatformInfo(platform, 0x4FF1, 0, NULL, &size) == CL_INVALID_VALUE);
    CHECK(!clGetExtensionFunctionAddressForPlatform(platform, "clNothingOfTheKind"));
    cl_ulong time;
    status = clGetHostTimer(device, &time);
    CHECK(status == CL_SUCCESS || status == CL_INVALID_OPERATION);
    OK(clRetainDevice(device));
    for (int round = 0; round < 3; round++) OK(clReleaseDevice(device));
    CHECK(context = clCreateContextFromType(properties, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL));
    CHECK(x = clCreateBuffer(context, 0, BYTES, NULL, NULL));
    return 0;
}
