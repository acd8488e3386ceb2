#include "../rig.h"

int main(void) {
    set_up("saxpy");
    cl_kernel other = clCreateKernel(program, FAULTY ? "stag" : "stage", NULL); /* here */
    if (other) OK(clReleaseKernel(other));
    return tear_down();
}
