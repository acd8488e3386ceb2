/* unload LOADER [LIBRARY...]: on Windows, uses a loader and frees it, and says which of them are still loaded. */
#include <stdio.h>
#include <windows.h>
#include "opencl.h"

int main(void) {
    int count;
    wchar_t **arguments = CommandLineToArgvW(GetCommandLineW(), &count);
    HMODULE loader = LoadLibraryW(arguments[1]);
    unsigned platforms = 0;
    ((list_platforms *)(void (*)(void))GetProcAddress(loader, "clGetPlatformIDs"))(0, NULL, &platforms);
    FreeLibrary(loader);
    printf("%u platform(s):", platforms);
    for (int at = 1; at < count; at++) printf(GetModuleHandleW(arguments[at]) ? " stays" : " gone");
    printf("\n");
    return 0;
}
