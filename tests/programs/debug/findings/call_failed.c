#include "../rig.h"

int main(void) {
    set_up("saxpy");
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_ONLY, FAULTY ? 0 : BYTES, NULL, NULL); /* here */
    if (buffer) OK(clReleaseMemObject(buffer));
    return tear_down();
}
