/* A correct program that gets buffers from vendor_layer.c, until one has the address of a buffer that it released. */
#include "rig.h"

int main(void) {
    set_up("saxpy");
    cl_mem (*make_buffer)(cl_context) = clGetExtensionFunctionAddressForPlatform(platform, "clMakeBufferVENDOR");
    int reuses = 0;
    for (int round = 0; round < 100; round++) {
        cl_mem released = clCreateBuffer(context, 0, BYTES, NULL, NULL);
        OK(clReleaseMemObject(released));
        cl_mem buffer = make_buffer(context);
        reuses += buffer == released;
        OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
        OK(clReleaseMemObject(buffer));
    }
    CHECK(reuses > 0);
    return tear_down();
}
