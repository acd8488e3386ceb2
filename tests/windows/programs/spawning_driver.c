/* A driver that starts a helper process and then hangs. With CRASHES set, it crashes in place of hanging. */
#include <windows.h>

__declspec(dllexport) void *WINAPI clGetExtensionFunctionAddress(const char *name) {
    char command[] = "bystander.exe linger";
    PROCESS_INFORMATION helper;
    STARTUPINFOA startup = {sizeof startup};
    if (CreateProcessA(NULL, command, NULL, NULL, FALSE, 0, NULL, NULL, &startup, &helper)) {
        CloseHandle(CreateFileA("helper-started", GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, 0, NULL));
    }
    if (GetEnvironmentVariableA("CRASHES", NULL, 0)) *(volatile int *)8 = 0;
    Sleep(INFINITE);
    return NULL;
}
