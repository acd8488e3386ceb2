#include "../rig.h"

int main(void) {
    set_up("saxpy");
    char name[100];
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, FAULTY ? 2 : sizeof name, name, NULL); /* here */
    return tear_down();
}
