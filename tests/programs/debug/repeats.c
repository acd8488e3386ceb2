/* Makes one mistake a thousand times at one place, and once at another, through the same helper. */
#include "rig.h"

__attribute__((noinline)) static cl_int read_too_much(void) {
    return clEnqueueReadBuffer(queue, y, CL_TRUE, 0, BYTES + 1, host, 0, NULL, NULL);
}

int main(void) {
    set_up("saxpy");
    for (int round = 0; round < 1000; round++) read_too_much();
    read_too_much();
    printf("done\n");
    return tear_down();
}
