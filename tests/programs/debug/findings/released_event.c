#include "../rig.h"

int main(void) {
    set_up("saxpy");
    cl_event event;
    OK(clEnqueueWriteBuffer(queue, y, CL_TRUE, 0, BYTES, host, 0, NULL, &event));
    if (FAULTY) OK(clReleaseEvent(event));
    cl_int status = clEnqueueReadBuffer(queue, y, CL_TRUE, 0, BYTES, host, 1, &event, NULL); /* here */
    CHECK(status == (FAULTY ? CL_INVALID_EVENT_WAIT_LIST : CL_SUCCESS));
    if (!FAULTY) OK(clReleaseEvent(event));
    return tear_down();
}
