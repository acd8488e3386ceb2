/* Makes as many calls as its argument says, and prints its peak memory in KiB. */
#include "rig.h"
#include <sys/resource.h>

int main(int count, char **arguments) {
    find_device();
    CHECK(context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    CHECK(queue = clCreateCommandQueue(context, device, 0, NULL));
    CHECK(y = clCreateBuffer(context, 0, BYTES, NULL, NULL));
    for (long call = 0; call < atol(arguments[1]); call += 10) {
        for (int pair = 0; pair < 4; pair++) {
            OK(clRetainMemObject(y));
            OK(clReleaseMemObject(y));
        }
        cl_event event;
        OK(clEnqueueFillBuffer(queue, y, host, 4, 0, 4, 0, NULL, &event));
        if (call % 1000 == 0) OK(clWaitForEvents(1, &event));
        OK(clReleaseEvent(event));
    }
    OK(clFinish(queue));
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_maxrss);
    return 0;
}
