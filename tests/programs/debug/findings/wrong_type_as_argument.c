#include "../rig.h"

int main(void) {
    set_up("saxpy");
    cl_int status = clSetKernelArg(kernel, 1, sizeof x, FAULTY ? (void *)&program : (void *)&x); /* here */
    CHECK(status == (FAULTY ? CL_INVALID_MEM_OBJECT : CL_SUCCESS));
    return tear_down();
}
