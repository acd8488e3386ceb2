#include "../rig.h"

int main(void) {
    set_up("saxpy");
    cl_context other = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_mem buffer = clCreateBuffer(FAULTY ? other : context, 0, BYTES, NULL, NULL);
    clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, BYTES, host, 0, NULL, NULL); /* here */
    OK(clReleaseMemObject(buffer));
    OK(clReleaseContext(other));
    return tear_down();
}
