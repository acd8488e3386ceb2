/* A correct program whose argument types cannot be measured in a later build, or would measure wrong. */
#include "rig.h"

static void set_twelve_bytes(const char *source) {
    cl_program other = from_source(source);
    OK(clBuildProgram(other, 0, NULL, "-I. -w", NULL, NULL));
    remove("type.h");
    cl_kernel subject = clCreateKernel(other, "f", NULL);
    OK(clSetKernelArg(subject, 0, 12, host));
    OK(clReleaseKernel(subject));
    OK(clReleaseProgram(other));
}

int main(void) {
    set_up("saxpy");
    FILE *header = fopen("type.h", "w");
    fputs("typedef struct { int a, b, c; } T;\n", header);
    fclose(header);
    set_twelve_bytes("#include \"type.h\"\nkernel void f(T t) {}");
    set_twelve_bytes("kernel void f(struct { int a, b, c; } t) {}");
    set_twelve_bytes("typedef struct { int a, b, c; } T;\nkernel void f(T t) {}\n#define T long");
    return tear_down();
}
