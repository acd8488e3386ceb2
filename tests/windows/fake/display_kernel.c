/* The display kernel. mingw has no d3dkmthk.h, so the structures follow Microsoft's documentation of that header. */
#include <stddef.h>
#include "fake.h"

#define SUCCESS 0
#define UNSUCCESSFUL ((LONG)0xC0000001)
#define BAD_PARAMETER ((LONG)0xC000000D)
#define BUFFER_TOO_SMALL ((LONG)0xC0000023)
#define TYPE_MISMATCH ((LONG)0xC0000024)
#define NAME_NOT_FOUND ((LONG)0xC0000034)

enum { FIRST_HANDLE = 0x40000000, QUERY_REGISTRY = 48, ADAPTER_KEY = 1, TRANSLATE_PATH = 1, INCLUDE_COMPUTE_ONLY = 1 };
enum { VALUE_FITS, VALUE_OVERFLOWS, VALUE_FAILED };

typedef struct {
    UINT handle;
    LUID luid;
    ULONG source_count;
    BOOL prefers_precise_regions;
} AdapterInfo;

typedef struct {
    ULONG count;
    AdapterInfo *adapters;
} EnumAdapters2;

typedef struct {
    ULONGLONG filter;
    ULONG count;
    AdapterInfo *adapters;
} EnumAdapters3;

typedef struct {
    UINT handle;
    UINT type;
    void *data;
    UINT size;
} QueryAdapterInfo;

typedef struct {
    UINT key;
    UINT flags;
    WCHAR name[MAX_PATH];
    ULONG value_type;
    ULONG physical_adapter;
    ULONG value_size;
    UINT status;
    UINT64 value_start;
} QueryRegistry;

static LONG enumerate(BOOL includes_compute_only, ULONG *count, AdapterInfo *adapters) {
    static BOOL has_counted;
    unsigned present = count_keys(L"Adapters");
    if (!adapters) {
        /* As on Windows, this is only an upper bound. */
        *count = variable_number("FAKE_ARRIVAL") && !has_counted ? present - 1 : present + 3;
        has_counted = TRUE;
        return SUCCESS;
    }
    if (*count < present) return BUFFER_TOO_SMALL;
    *count = 0;
    for (unsigned number = 1; number <= present; number++)
        if (includes_compute_only || !read_number(L"Adapters", number, L"ComputeOnly"))
            adapters[(*count)++] = (AdapterInfo){.handle = FIRST_HANDLE + number, .luid = fake_luid(number)};
    fake_count_open(*count);
    return SUCCESS;
}

static LONG WINAPI fake_D3DKMTEnumAdapters2(EnumAdapters2 *request) {
    if (fake_fails("D3DKMTEnumAdapters2")) return UNSUCCESSFUL;
    return enumerate(FALSE, &request->count, request->adapters);
}

static LONG WINAPI fake_D3DKMTEnumAdapters3(EnumAdapters3 *request) {
    if (fake_fails("D3DKMTEnumAdapters3")) return UNSUCCESSFUL;
    return enumerate(request->filter & INCLUDE_COMPUTE_ONLY, &request->count, request->adapters);
}

static LONG WINAPI fake_D3DKMTQueryAdapterInfo(const QueryAdapterInfo *request) {
    if (fake_fails("D3DKMTQueryAdapterInfo")) return UNSUCCESSFUL;
    QueryRegistry *query = request->data;
    if (request->type != QUERY_REGISTRY || request->size < sizeof *query) return BAD_PARAMETER;
    if (query->key != ADAPTER_KEY || query->flags != TRANSLATE_PATH || query->physical_adapter) return BAD_PARAMETER;

    DWORD type, size = request->size - offsetof(QueryRegistry, value_start);
    HKEY key = open_key(L"Adapters", request->handle - FIRST_HANDLE);
    LSTATUS status = RegQueryValueExW(key, query->name, NULL, &type, (BYTE *)&query->value_start, &size);
    RegCloseKey(key);
    query->status = VALUE_FAILED;
    if (status != ERROR_SUCCESS && status != ERROR_MORE_DATA) return NAME_NOT_FOUND;
    if (type != query->value_type) return TYPE_MISMATCH;
    query->status = status == ERROR_SUCCESS ? VALUE_FITS : VALUE_OVERFLOWS;
    query->value_size = size;
    return SUCCESS;
}

static LONG WINAPI fake_D3DKMTCloseAdapter(const UINT *handle) {
    if (*handle - FIRST_HANDLE - 1 >= count_keys(L"Adapters")) return BAD_PARAMETER;
    fake_count_open(-1);
    return fake_fails("D3DKMTCloseAdapter") ? UNSUCCESSFUL : SUCCESS;
}

/* Khronos' loader takes this function's presence as the sign of a recent Windows. */
static LONG WINAPI fake_D3DKMTSubmitPresentBltToHwQueue(const void *request) { return UNSUCCESSFUL; }

const Hook display_kernel_hooks[] = {
    HOOK("gdi32.dll", D3DKMTEnumAdapters2),
    HOOK("gdi32.dll", D3DKMTEnumAdapters3),
    HOOK("gdi32.dll", D3DKMTQueryAdapterInfo),
    HOOK("gdi32.dll", D3DKMTCloseAdapter),
    HOOK("gdi32.dll", D3DKMTSubmitPresentBltToHwQueue),
    {0},
};
