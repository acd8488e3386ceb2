#include "../rig.h"

int main(void) {
    set_up("number");
    cl_mem buffer = clCreateBuffer(context, 0, BYTES, NULL, NULL);
    OK(clReleaseMemObject(buffer));
    /* Argument 1 is a number, which may have any bits. */
    cl_int status = clSetKernelArg(kernel, FAULTY ? 0 : 1, sizeof buffer, &buffer); /* here */
    CHECK(status == (FAULTY ? CL_INVALID_MEM_OBJECT : CL_SUCCESS));
    return tear_down();
}
