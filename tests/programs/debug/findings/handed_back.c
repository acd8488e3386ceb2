#include "../rig.h"

int main(void) {
    set_up("saxpy");
    cl_context other = clCreateContext(NULL, 1, &device, NULL, NULL, NULL), again;
    cl_command_queue holder = clCreateCommandQueue(other, device, 0, NULL);
    if (FAULTY) OK(clReleaseContext(other));
    OK(clGetCommandQueueInfo(holder, CL_QUEUE_CONTEXT, sizeof again, &again, NULL));
    cl_mem buffer = clCreateBuffer(again, 0, BYTES, NULL, NULL); /* here */
    OK(clReleaseMemObject(buffer));
    OK(clReleaseCommandQueue(holder));
    if (!FAULTY) OK(clReleaseContext(other));
    return tear_down();
}
