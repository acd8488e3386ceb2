#include "../rig.h"

int main(void) {
    set_up("saxpy");
    cl_command_queue other = clCreateCommandQueue(context, device, FAULTY ? 0 : CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_event event;
    cl_ulong end;
    OK(clEnqueueReadBuffer(other, y, CL_TRUE, 0, BYTES, host, 0, NULL, &event));
    OK(clWaitForEvents(1, &event));
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL); /* here */
    OK(clReleaseEvent(event));
    OK(clReleaseCommandQueue(other));
    return tear_down();
}
