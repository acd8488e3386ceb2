#include "../rig.h"

int main(void) {
    set_up("saxpy");
    cl_mem buffer = clCreateBuffer(context, 0, BYTES, NULL, NULL);
    if (!FAULTY) OK(clRetainMemObject(buffer));
    OK(clReleaseMemObject(buffer));
    CHECK(clReleaseMemObject(buffer) == (FAULTY ? CL_INVALID_MEM_OBJECT : CL_SUCCESS)); /* here */
    return tear_down();
}
