/* A driver that has a loader's exports, and no clIcdGetPlatformIDsKHR among them.
   The mock real.dll beside it does the work. */
#include <windows.h>

__declspec(dllexport) void *WINAPI clGetExtensionFunctionAddress(const char *name) {
    void *(WINAPI * real)(const char *) = (void *)GetProcAddress(LoadLibraryA("stand-in\\real.dll"), __func__);
    return real(name);
}

__declspec(dllexport) int WINAPI clGetPlatformIDs(unsigned room, void **platforms, unsigned *count) {
    __typeof__(clGetPlatformIDs) *real = clGetExtensionFunctionAddress("clIcdGetPlatformIDsKHR");
    return real(room, platforms, count);
}
