#include "../rig.h"

int main(void) {
    set_up("saxpy");
    cl_mem buffer = clCreateBuffer(context, 0, BYTES, NULL, NULL);
    if (FAULTY) OK(clReleaseMemObject(buffer));
    cl_int status = clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, BYTES, host, 0, NULL, NULL); /* here */
    CHECK(status == (FAULTY ? CL_INVALID_MEM_OBJECT : CL_SUCCESS));
    if (!FAULTY) OK(clReleaseMemObject(buffer));
    return tear_down();
}
