/* platforms: prints the loader that it got, its platforms and their devices, and what discovery left behind. */
#include <CL/cl.h>
#include <stdio.h>
#include "../fake/fake.h"

enum { LOADER_NAME = 3 };
typedef cl_int CL_API_CALL LoaderInfo(cl_uint name, size_t room, void *value, size_t *size);

int main(void) {
    char text[MAX_PATH] = "";
    LoaderInfo *loader_info = clGetExtensionFunctionAddress("clGetICDLoaderInfoOCLICD");
    if (loader_info) loader_info(LOADER_NAME, sizeof text, text, NULL);
    printf("loader %s\n", text);

    cl_platform_id platforms[16];
    cl_uint platform_count = 0;
    clGetPlatformIDs(ARRAYSIZE(platforms), platforms, &platform_count);
    for (cl_uint platform = 0; platform < platform_count; platform++) {
        clGetPlatformInfo(platforms[platform], CL_PLATFORM_NAME, sizeof text, text, NULL);
        printf("platform %s\n", text);
        cl_device_id devices[16];
        cl_uint device_count = 0;
        clGetDeviceIDs(platforms[platform], CL_DEVICE_TYPE_ALL, ARRAYSIZE(devices), devices, &device_count);
        for (cl_uint device = 0; device < device_count; device++) {
            clGetDeviceInfo(devices[device], CL_DEVICE_NAME, sizeof text, text, NULL);
            printf("device %s\n", text);
        }
    }

    printf("calls %u\n", fake_call_count());
    if (fake_count_open(0)) printf("left %d objects open\n", fake_count_open(0));
    if (GetModuleHandleA("dxgi.dll")) printf("left dxgi.dll loaded\n");
    return 0;
}
