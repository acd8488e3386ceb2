/* Points the imports of each module at the fake functions, and GetProcAddress too. */
#define PSAPI_VERSION 2
#include "fake.h"
#include <psapi.h>
#include <winternl.h>

static HMODULE own_module;

static FARPROC WINAPI fake_GetProcAddress(HMODULE module, const char *name);

static const Hook own_hooks[] = {HOOK("kernel32.dll", GetProcAddress), {0}};

static const Hook *find_hook(HMODULE dll, const char *name) {
    const Hook *lists[] = {
        own_hooks, display_kernel_hooks, device_hooks, package_hooks, security_hooks, dll_directory_hooks,
    };
    for (size_t list = 0; list < ARRAYSIZE(lists); list++)
        for (const Hook *hook = lists[list]; hook->name; hook++)
            if (!strcmp(hook->name, name) && GetModuleHandleA(hook->dll) == dll) return hook;
    return NULL;
}

static FARPROC WINAPI fake_GetProcAddress(HMODULE module, const char *name) {
    if (IS_INTRESOURCE(name)) return GetProcAddress(module, name);
    if (variable_is("FAKE_ABSENT", name)) return NULL;
    const Hook *hook = find_hook(module, name);
    return hook ? (FARPROC)hook->function : GetProcAddress(module, name);
}

static void redirect_imports(BYTE *module) {
    static const char wines_mark[] = "Wine builtin DLL";
    if (module == (BYTE *)own_module || !strcmp((char *)module + sizeof(IMAGE_DOS_HEADER), wines_mark)) return;

    IMAGE_NT_HEADERS *headers = (void *)(module + ((IMAGE_DOS_HEADER *)module)->e_lfanew);
    DWORD imports = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    if (!imports) return;
    for (IMAGE_IMPORT_DESCRIPTOR *dll = (void *)(module + imports); dll->Name; dll++) {
        HMODULE source = GetModuleHandleA((char *)module + dll->Name);
        IMAGE_THUNK_DATA *name = (void *)(module + dll->OriginalFirstThunk);
        for (void **address = (void *)(module + dll->FirstThunk); name->u1.AddressOfData; name++, address++) {
            if (IMAGE_SNAP_BY_ORDINAL(name->u1.Ordinal)) continue;
            const Hook *hook = find_hook(source, ((IMAGE_IMPORT_BY_NAME *)(module + name->u1.AddressOfData))->Name);
            if (!hook) continue;
            DWORD protection;
            VirtualProtect(address, sizeof *address, PAGE_READWRITE, &protection);
            *address = hook->function;
            VirtualProtect(address, sizeof *address, protection, &protection);
        }
    }
}

/* LdrRegisterDllNotification has no header; these follow its documentation. */
enum { DLL_WAS_LOADED = 1 };
typedef struct {
    ULONG flags;
    const UNICODE_STRING *path, *name;
    void *base;
    ULONG size;
} DllNews;
typedef void CALLBACK DllListener(ULONG reason, const DllNews *news, void *context);
typedef NTSTATUS NTAPI RegisterDllListener(ULONG flags, DllListener *listener, void *context, void **cookie);

static void CALLBACK on_dll(ULONG reason, const DllNews *news, void *context) {
    if (reason == DLL_WAS_LOADED) redirect_imports(news->base);
}

BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, void *reserved) {
    if (reason != DLL_PROCESS_ATTACH) return TRUE;
    DWORD pin = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    GetModuleHandleExW(pin, (void *)module, &own_module);
    inherit_dll_directory();

    HMODULE loaded[256];
    DWORD size = 0;
    K32EnumProcessModules(GetCurrentProcess(), loaded, sizeof loaded, &size);
    for (size_t at = 0; at < size / sizeof *loaded && at < ARRAYSIZE(loaded); at++)
        redirect_imports((BYTE *)loaded[at]);

    void *cookie;
    RegisterDllListener *listen = (void *)GetProcAddress(GetModuleHandleA("ntdll.dll"), "LdrRegisterDllNotification");
    return listen(0, on_dll, NULL, &cookie) == 0;
}

BOOLEAN NTAPI SystemFunction036(void *buffer, ULONG size);

/* The one function that the real DLL is wanted for. */
BOOL WINAPI ProcessPrng(BYTE *buffer, SIZE_T size) { return SystemFunction036(buffer, (ULONG)size); }
