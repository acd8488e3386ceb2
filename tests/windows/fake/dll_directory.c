/* Microsoft documents that children inherit the folder of SetDllDirectory. Wine does not pass it on, so a variable
   does. The child takes it over when the fake is loaded, which is too late for the program's own imports. */
#include "fake.h"

static const wchar_t variable[] = L"FAKE_DLL_DIRECTORY";

static BOOL WINAPI fake_SetDllDirectoryW(const wchar_t *folder) {
    return SetDllDirectoryW(folder) && SetEnvironmentVariableW(variable, folder);
}

void inherit_dll_directory(void) {
    wchar_t folder[MAX_PATH];
    if (GetEnvironmentVariableW(variable, folder, ARRAYSIZE(folder))) SetDllDirectoryW(folder);
}

const Hook dll_directory_hooks[] = {HOOK("kernel32.dll", SetDllDirectoryW), {0}};
