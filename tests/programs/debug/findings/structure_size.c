#include "../rig.h"

int main(void) {
    set_up("saxpy");
    /* A float3 has the room and the alignment of four floats. */
    cl_program other = from_source("typedef struct { float mass; float3 place; } particle;\n"
                                   "kernel void move(float2 step, particle body) {}");
    OK(clBuildProgram(other, 0, NULL, "-DUNUSED", NULL, NULL));
    cl_kernel move = clCreateKernel(other, "move", NULL);
    OK(clSetKernelArg(move, 0, 2 * sizeof(float), host));
    clSetKernelArg(move, 1, (FAULTY ? 4 : 8) * sizeof(float), host); /* here */
    OK(clReleaseKernel(move));
    OK(clReleaseProgram(other));
    return tear_down();
}
