/* What the debug layer's test programs share: a context, a queue, a kernel and two buffers. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : (printf("line %d: not %s\n", __LINE__, #condition), exit(3)))
#define OK(call) CHECK((call) == CL_SUCCESS)

enum { COUNT = 1000, BYTES = COUNT * sizeof(float) };

static const char *const SOURCE =
    "kernel void saxpy(float a, global const float *x, global float *y) {\n"
    "    y[get_global_id(0)] += a * x[get_global_id(0)];\n"
    "}\n"
    "kernel void stage(global float *y, local float *scratch) {\n"
    "    scratch[get_local_id(0)] = y[get_global_id(0)];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    y[get_global_id(0)] = scratch[0];\n"
    "}\n"
    "kernel __attribute__((reqd_work_group_size(10, 1, 1))) void in_tens(global float *y) { y[get_global_id(0)] = 1; }\n"
    "kernel void number(global ulong *y, ulong value) { y[0] = value; }\n";

cl_platform_id platform;
cl_device_id device;
cl_context context;
cl_command_queue queue;
cl_program program;
cl_kernel kernel;
cl_mem x, y;
float host[2 * COUNT];

static inline void find_device(void) {
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
}

static inline cl_program from_source(const char *source) {
    return clCreateProgramWithSource(context, 1, &source, NULL, NULL);
}

static inline void set_up(const char *kernel_name) {
    find_device();
    CHECK(context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    CHECK(queue = clCreateCommandQueue(context, device, 0, NULL));
    CHECK(program = from_source(SOURCE));
    /* With any option but -cl-kernel-arg-info, drivers keep the names of arguments to themselves. */
    OK(clBuildProgram(program, 0, NULL, "-DUNUSED", NULL, NULL));
    CHECK(kernel = clCreateKernel(program, kernel_name, NULL));
    CHECK(x = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, BYTES, host, NULL));
    CHECK(y = clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, BYTES, host, NULL));
}

static inline void set_saxpy_arguments(void) {
    float a = 2;
    OK(clSetKernelArg(kernel, 0, sizeof a, &a));
    OK(clSetKernelArg(kernel, 1, sizeof x, &x));
    OK(clSetKernelArg(kernel, 2, sizeof y, &y));
}

/* A macro, so that the call's place is the line that uses it. */
#define LAUNCH(global, local) \
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){global}, (size_t[]){local}, 0, NULL, NULL)

static inline int tear_down(void) {
    OK(clFinish(queue));
    OK(clReleaseMemObject(x));
    OK(clReleaseMemObject(y));
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseContext(context));
    return 0;
}
