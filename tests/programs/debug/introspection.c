/* Prints all by which a program could tell that its queues are being profiled. */
#include "rig.h"
#include <semaphore.h>

static void CL_CALLBACK destroyed(cl_context gone, void *semaphore) { sem_post(semaphore); }

static void describe(cl_command_queue subject) {
    cl_command_queue_properties bits;
    cl_queue_properties list[8] = {0};
    size_t size = 0;
    OK(clGetCommandQueueInfo(subject, CL_QUEUE_PROPERTIES, sizeof bits, &bits, NULL));
    cl_int status = clGetCommandQueueInfo(subject, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size);
    printf("bits %d, list %d of %zu bytes: %d %d\n", (int)bits, status, size, (int)list[0], (int)list[1]);

    /* The gate holds the command back, so that the driver's own references stand still. */
    cl_event gate = clCreateUserEvent(context, NULL), event;
    OK(clEnqueueWriteBuffer(subject, y, CL_FALSE, 0, BYTES, host, 1, &gate, &event));
    cl_uint of_event, of_queue;
    OK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof of_event, &of_event, NULL));
    OK(clGetCommandQueueInfo(subject, CL_QUEUE_REFERENCE_COUNT, sizeof of_queue, &of_queue, NULL));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &event));
    cl_ulong end;
    status = clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    printf("references %u and %u, times %d\n", of_event, of_queue, status);
    OK(clReleaseEvent(event));
    OK(clReleaseEvent(gate));
    OK(clReleaseCommandQueue(subject));
}

int main(void) {
    set_up("saxpy");
    describe(clCreateCommandQueue(context, device, 0, NULL));
    describe(clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL));
    describe(clCreateCommandQueueWithProperties(context, device, NULL, NULL));
    cl_queue_properties out_of_order[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    describe(clCreateCommandQueueWithProperties(context, device, out_of_order, NULL));

    /* The context must go once its last command is done, though the program never calls again. */
    sem_t is_gone;
    sem_init(&is_gone, 0, 0);
    cl_context other = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    OK(clSetContextDestructorCallback(other, destroyed, &is_gone));
    cl_command_queue last = clCreateCommandQueue(other, device, 0, NULL);
    cl_mem large = clCreateBuffer(other, 0, 1 << 25, NULL, NULL);
    OK(clEnqueueFillBuffer(last, large, host, 4, 0, 1 << 25, 0, NULL, NULL));
    OK(clReleaseMemObject(large));
    OK(clReleaseContext(other));
    OK(clReleaseCommandQueue(last));
    sem_wait(&is_gone);
    return tear_down();
}
