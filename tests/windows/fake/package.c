/* The app package that holds OpenCLOn12. */
#include "fake.h"

static const wchar_t family[] = L"Microsoft.D3DMappingLayers_8wekyb3d8bbwe";
static const wchar_t full_name[] = L"Microsoft.D3DMappingLayers_2.2302.1.0_x64__8wekyb3d8bbwe";

static LONG WINAPI fake_GetPackagesByPackageFamily(const wchar_t *wanted, UINT32 *count, wchar_t **names,
                                                   UINT32 *length, wchar_t *text) {
    if (fake_fails("GetPackagesByPackageFamily")) return ERROR_GEN_FAILURE;
    wchar_t path[MAX_PATH];
    if (wcscmp(wanted, family) || !read_text(L"Package", 0, L"Path", path, ARRAYSIZE(path))) {
        *count = *length = 0;
        return ERROR_SUCCESS;
    }
    BOOL fits = *count >= 1 && *length >= ARRAYSIZE(full_name);
    *count = 1;
    *length = ARRAYSIZE(full_name);
    if (!fits) return ERROR_INSUFFICIENT_BUFFER;
    names[0] = wcscpy(text, full_name);
    return ERROR_SUCCESS;
}

static LONG WINAPI fake_GetPackagePathByFullName(const wchar_t *name, UINT32 *length, wchar_t *out) {
    if (fake_fails("GetPackagePathByFullName")) return ERROR_GEN_FAILURE;
    if (wcscmp(name, full_name)) return ERROR_NOT_FOUND;
    wchar_t path[MAX_PATH];
    UINT32 room = *length;
    *length = read_text(L"Package", 0, L"Path", path, ARRAYSIZE(path));
    if (room < *length) return ERROR_INSUFFICIENT_BUFFER;
    wcscpy(out, path);
    return ERROR_SUCCESS;
}

const Hook package_hooks[] = {
    HOOK("kernel32.dll", GetPackagesByPackageFamily),
    HOOK("kernel32.dll", GetPackagePathByFullName),
    {0},
};
