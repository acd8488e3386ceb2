#include "../rig.h"

int main(void) {
    set_up("saxpy");
    size_t size;
    cl_uint name = FAULTY ? CL_DEVICE_MAX_WORK_GROUP_SIZE : CL_KERNEL_WORK_GROUP_SIZE;
    clGetKernelWorkGroupInfo(kernel, device, name, sizeof size, &size, NULL); /* here */
    return tear_down();
}
