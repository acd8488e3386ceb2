/* kernel [forget]: squares four numbers on the first device. With "forget", it never sets the kernel's argument. */
#include <CL/cl.h>
#include <stdio.h>
#include "../fake/fake.h"

static const char *source = "kernel void square(global int *x) { int i = get_global_id(0); x[i] *= x[i]; }";

int main(int argc, char **argv) {
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    char name[200] = "";
    clGetPlatformIDs(1, &platform, NULL);
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);

    cl_int numbers[4] = {2, 3, 5, 7};
    size_t count = 4;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 1, &device, "", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "square", NULL);
    if (argc == 1) clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    cl_int status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL);
    printf("%s: status %d: %d %d %d %d\n", name, status, numbers[0], numbers[1], numbers[2], numbers[3]);

    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return fake_count_open(0);
}
