/* Passes strings that a terminal would act on, and one that is very long. */
#include "rig.h"

int main(void) {
    set_up("saxpy");
    static char long_source[100000];
    memset(long_source, ' ', sizeof long_source - 1);
    OK(clReleaseProgram(from_source(long_source)));
    CHECK(!clCreateKernel(program, "red\033[31m\n\"\xff", NULL));
    /* With a length, a string needs no NUL. */
    const char *piece = "abcdef";
    OK(clReleaseProgram(clCreateProgramWithSource(context, 1, &piece, (size_t[]){3}, NULL)));
    return tear_down();
}
