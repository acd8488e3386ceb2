/* unload LOADER: on Windows, uses a loader and frees it, and says whether it is still in the process. */
#include <stdio.h>
#include <windows.h>
#include "opencl.h"

int main(int argc, char **argv) {
    HMODULE loader = LoadLibraryA(argv[argc - 1]);
    unsigned count = 0;
    ((list_platforms *)(void (*)(void))GetProcAddress(loader, "clGetPlatformIDs"))(0, NULL, &count);
    FreeLibrary(loader);
    printf("%u platform(s), loader %s\n", count, GetModuleHandleA(argv[argc - 1]) ? "stays" : "gone");
    return 0;
}
