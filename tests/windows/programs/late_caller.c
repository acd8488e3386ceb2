/* A DLL that loads OpenCL.dll on demand, and calls it again when the process exits. Windows detaches it last. */
#include <CL/cl.h>
#include <stdio.h>
#include <windows.h>

static __typeof__(clGetPlatformIDs) *list_platforms;
static __typeof__(clGetDeviceIDs) *list_devices;
static cl_platform_id platform;

static void call(const char *moment) {
    cl_uint count;
    cl_int for_platforms = list_platforms(1, &(cl_platform_id){NULL}, NULL);
    cl_int for_devices = list_devices(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count);
    printf("%s: %s %s\n", moment, for_platforms ? "error" : "success", for_devices ? "error" : "success");
    fflush(stdout);
}

__declspec(dllexport) void load_opencl(BOOL uses_it) {
    HMODULE loader = LoadLibraryA("OpenCL.dll");
    list_platforms = (void *)GetProcAddress(loader, "clGetPlatformIDs");
    list_devices = (void *)GetProcAddress(loader, "clGetDeviceIDs");
    if (!uses_it) return;
    list_platforms(1, &platform, NULL);
    call("in main");
}

BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, void *reserved) {
    if (reason == DLL_PROCESS_DETACH) call("at exit");
    return TRUE;
}
