/* host [PLUGIN]: a program that links the loader. It prints its platforms, or lets a plugin use OpenCL. */
#include <dlfcn.h>
#include <stdio.h>
#include "opencl.h"

list_platforms clGetPlatformIDs;
platform_info clGetPlatformInfo;
int clRetainDevice(void *device);

int main(int argc, char **argv) {
    if (argc > 1) {
        ((void (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), "use_opencl"))();
        return 0;
    }
    /* In a program that is not position-independent, taking this address makes it the process's own. */
    int (*volatile retain)(void *) = clRetainDevice;
    void *platforms[64];
    unsigned count = 0;
    clGetPlatformIDs(64, platforms, &count);
    for (unsigned at = 0; at < count && at < 64; at++) {
        char name[256] = "";
        clGetPlatformInfo(platforms[at], PLATFORM_NAME, sizeof name, name, NULL);
        printf("%s\n", name);
#ifdef RETAIN
        printf("retained: %d\n", retain(platforms[at]));
#endif
    }
    return !retain;
}
