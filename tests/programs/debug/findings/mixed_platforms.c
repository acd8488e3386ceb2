#include "../rig.h"

int main(void) {
    set_up("saxpy");
    cl_platform_id platforms[2];
    cl_device_id devices[2];
    OK(clGetPlatformIDs(2, platforms, NULL));
    OK(clGetDeviceIDs(platforms[1], CL_DEVICE_TYPE_ALL, 1, &devices[0], NULL));
    devices[1] = device;
    cl_context other = clCreateContext(NULL, FAULTY ? 2 : 1, devices, NULL, NULL, NULL); /* here */
    if (other) OK(clReleaseContext(other));
    return tear_down();
}
