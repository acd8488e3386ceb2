#include "../rig.h"

int main(void) {
    set_up("saxpy");
    cl_context other = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_mem buffer = clCreateBuffer(FAULTY ? other : context, 0, BYTES, NULL, NULL);
    clSetKernelArg(kernel, 1, sizeof buffer, &buffer); /* here */
    OK(clReleaseMemObject(buffer));
    OK(clReleaseContext(other));
    return tear_down();
}
