/* A correct program: eight threads make and release objects as fast as they can, so addresses pass between them. */
#include "rig.h"
#include <pthread.h>

enum { THREADS = 8, ROUNDS = 250 };

static void *work(void *unused) {
    cl_command_queue own = clCreateCommandQueue(context, device, 0, NULL);
    cl_kernel own_kernel = clCreateKernel(program, "in_tens", NULL);
    for (int round = 0; round < ROUNDS; round++) {
        cl_mem buffer = clCreateBuffer(context, 0, BYTES, NULL, NULL);
        cl_event event;
        OK(clRetainContext(context));
        OK(clSetKernelArg(own_kernel, 0, sizeof buffer, &buffer));
        size_t ten = 10;
        OK(clEnqueueNDRangeKernel(round % 2 ? own : queue, own_kernel, 1, NULL, &ten, &ten, 0, NULL, &event));
        OK(clWaitForEvents(1, &event));
        OK(clReleaseEvent(event));
        OK(clReleaseMemObject(buffer));
        OK(clReleaseContext(context));
    }
    OK(clReleaseKernel(own_kernel));
    OK(clReleaseCommandQueue(own));
    return NULL;
}

int main(void) {
    set_up("saxpy");
    pthread_t threads[THREADS];
    for (int index = 0; index < THREADS; index++) pthread_create(&threads[index], NULL, work, NULL);
    for (int index = 0; index < THREADS; index++) pthread_join(threads[index], NULL);
    return tear_down();
}
