#include "../rig.h"

int main(void) {
    set_up("saxpy");
    cl_program other = from_source(FAULTY ? "kernel void f(global int *p) { *p = nowhere; }" : "kernel void f() {}");
    clBuildProgram(other, 0, NULL, NULL, NULL, NULL); /* here */
    OK(clReleaseProgram(other));
    return tear_down();
}
