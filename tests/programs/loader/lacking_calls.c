/* Calls a function of OpenCL 1.0, and two that lie past the end of a short table. Prints the three statuses. */
#include <stdio.h>
#include "../opencl.h"

list_platforms clGetPlatformIDs;
int clFinish(void *queue), clGetHostTimer(void *device, void *time);
void *clCreateCommandQueueWithProperties(void *context, void *device, void *properties, int *status);

int main(void) {
    void *object;
    int status = 0;
    if (clGetPlatformIDs(1, &object, NULL)) return 1;
    clCreateCommandQueueWithProperties(object, object, NULL, &status);
    printf("%d %d %d\n", clFinish(object), status, clGetHostTimer(object, NULL));
    return 0;
}
