/* A correct program: it writes, launches three times, and reads. */
#include "rig.h"

int main(void) {
    set_up("saxpy");
    set_saxpy_arguments();
    for (int index = 0; index < COUNT; index++) host[index] = index;
    cl_event written;
    OK(clEnqueueWriteBuffer(queue, x, CL_FALSE, 0, BYTES, host, 0, NULL, &written));
    OK(clWaitForEvents(1, &written));
    OK(clReleaseEvent(written));
    for (int round = 0; round < 3; round++) OK(LAUNCH(COUNT, 10));
    OK(clEnqueueReadBuffer(queue, y, CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
    printf("%g\n", host[7]);
    return tear_down();
}
