/* Plug and Play. A device's instance is its number. */
#include "fake.h"
#include <cfgmgr32.h>
#include <winternl.h>

NTSTATUS NTAPI RtlGUIDFromString(const UNICODE_STRING *string, GUID *guid);

#define FAIL_IF_ASKED if (fake_fails(__func__ + strlen("fake_"))) return CR_FAILURE

/* Writes the identifiers of a class's devices if there is a list, and returns their length. */
static ULONG list_ids(const wchar_t *class, unsigned present, wchar_t *list) {
    ULONG length = 0;
    for (unsigned device = 1; device <= present; device++) {
        wchar_t text[MAX_DEVICE_ID_LEN];
        read_text(L"Devices", device, L"Class", text, ARRAYSIZE(text));
        if (_wcsicmp(text, class)) continue;
        DWORD id_length = read_text(L"Devices", device, L"Id", text, ARRAYSIZE(text));
        if (list) wcscpy(list + length, text);
        length += id_length;
    }
    if (list) list[length] = 0;
    return length + 1;
}

static BOOL is_class_filter(ULONG flags) { return flags == (CM_GETIDLIST_FILTER_CLASS | CM_GETIDLIST_FILTER_PRESENT); }

static CONFIGRET WINAPI fake_CM_Get_Device_ID_List_SizeW(ULONG *length, const wchar_t *class, ULONG flags) {
    static BOOL has_counted;
    FAIL_IF_ASKED;
    if (!is_class_filter(flags)) return CR_INVALID_FLAG;
    unsigned to_arrive = variable_number("FAKE_ARRIVAL") && !has_counted;
    has_counted = TRUE;
    *length = list_ids(class, count_keys(L"Devices") - to_arrive, NULL);
    return CR_SUCCESS;
}

static CONFIGRET WINAPI fake_CM_Get_Device_ID_ListW(const wchar_t *class, wchar_t *list, ULONG room, ULONG flags) {
    FAIL_IF_ASKED;
    if (!is_class_filter(flags)) return CR_INVALID_FLAG;
    if (room < list_ids(class, count_keys(L"Devices"), NULL)) return CR_BUFFER_SMALL;
    list_ids(class, count_keys(L"Devices"), list);
    return CR_SUCCESS;
}

static CONFIGRET WINAPI fake_CM_Locate_DevNodeW(DEVINST *found, const wchar_t *id, ULONG flags) {
    FAIL_IF_ASKED;
    wchar_t text[MAX_DEVICE_ID_LEN];
    for (*found = 1; read_text(L"Devices", *found, L"Id", text, ARRAYSIZE(text)); ++*found)
        if (!wcscmp(text, id)) return CR_SUCCESS;
    return CR_NO_SUCH_DEVNODE;
}

static CONFIGRET WINAPI fake_CM_Get_Device_IDW(DEVINST device, wchar_t *id, ULONG room, ULONG flags) {
    FAIL_IF_ASKED;
    return read_text(L"Devices", device, L"Id", id, room) ? CR_SUCCESS : CR_BUFFER_SMALL;
}

static CONFIGRET next_child(DEVINST *found, DEVINST parent, DEVINST after) {
    for (unsigned device = after + 1; device <= count_keys(L"Devices"); device++) {
        if (read_number(L"Devices", device, L"Parent") != parent) continue;
        *found = device;
        return CR_SUCCESS;
    }
    return CR_NO_SUCH_DEVNODE;
}

static CONFIGRET WINAPI fake_CM_Get_Child(DEVINST *child, DEVINST parent, ULONG flags) {
    FAIL_IF_ASKED;
    return next_child(child, parent, 0);
}

static CONFIGRET WINAPI fake_CM_Get_Sibling(DEVINST *sibling, DEVINST device, ULONG flags) {
    FAIL_IF_ASKED;
    return next_child(sibling, read_number(L"Devices", device, L"Parent"), device);
}

static CONFIGRET read_class_as_guid(DEVINST device, GUID *class) {
    wchar_t text[MAX_GUID_STRING_LEN];
    UNICODE_STRING string;
    read_text(L"Devices", device, L"Class", text, ARRAYSIZE(text));
    RtlInitUnicodeString(&string, text);
    return RtlGUIDFromString(&string, class) ? CR_FAILURE : CR_SUCCESS;
}

static CONFIGRET WINAPI fake_CM_Get_DevNode_Registry_PropertyW(DEVINST device, ULONG property, ULONG *type, void *data,
                                                               ULONG *size, ULONG flags) {
    FAIL_IF_ASKED;
    if (property != CM_DRP_CLASSGUID) return CR_NO_SUCH_VALUE;
    if (*size == sizeof(GUID) && variable_number("FAKE_BINARY_CLASS")) return read_class_as_guid(device, data);
    if (type) *type = REG_SZ;
    *size = read_text(L"Devices", device, L"Class", data, *size / sizeof(wchar_t)) * sizeof(wchar_t);
    return *size ? CR_SUCCESS : CR_BUFFER_SMALL;
}

static CONFIGRET WINAPI fake_CM_Get_DevNode_Status(ULONG *status, ULONG *problem, DEVINST device, ULONG flags) {
    /* Nothing is promised of these after a failure. */
    *status = *problem = ~0u;
    FAIL_IF_ASKED;
    *problem = read_number(L"Devices", device, L"Problem");
    *status = read_number(L"Devices", device, L"Status") | (*problem ? DN_HAS_PROBLEM : DN_STARTED);
    return CR_SUCCESS;
}

static CONFIGRET WINAPI fake_CM_Open_DevNode_Key(DEVINST device, REGSAM access, ULONG profile,
                                                 REGDISPOSITION disposition, HKEY *key, ULONG flags) {
    FAIL_IF_ASKED;
    if (flags != CM_REGISTRY_SOFTWARE || disposition != RegDisposition_OpenExisting) return CR_INVALID_FLAG;
    if (access & ~KEY_READ) return CR_ACCESS_DENIED;
    *key = open_key(L"Devices", device);
    return *key ? CR_SUCCESS : CR_NO_SUCH_REGISTRY_KEY;
}

const Hook device_hooks[] = {
    HOOK("cfgmgr32.dll", CM_Get_Device_ID_List_SizeW),
    HOOK("cfgmgr32.dll", CM_Get_Device_ID_ListW),
    HOOK("cfgmgr32.dll", CM_Locate_DevNodeW),
    HOOK("cfgmgr32.dll", CM_Get_Device_IDW),
    HOOK("cfgmgr32.dll", CM_Get_Child),
    HOOK("cfgmgr32.dll", CM_Get_Sibling),
    HOOK("cfgmgr32.dll", CM_Get_DevNode_Registry_PropertyW),
    HOOK("cfgmgr32.dll", CM_Get_DevNode_Status),
    HOOK("cfgmgr32.dll", CM_Open_DevNode_Key),
    {0},
};
