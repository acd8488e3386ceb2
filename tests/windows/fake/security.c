/* The process's integrity level, and files' security descriptors. Wine's level is always high, and it stores no
   descriptor with a file. */
#include "fake.h"
#include <aclapi.h>
#include <sddl.h>

static BOOL WINAPI fake_OpenProcessToken(HANDLE process, DWORD access, HANDLE *token) {
    return !fake_fails("OpenProcessToken") && OpenProcessToken(process, access, token);
}

static BOOL WINAPI fake_GetTokenInformation(HANDLE token, TOKEN_INFORMATION_CLASS class, void *answer, DWORD room,
                                            DWORD *size) {
    if (fake_fails("GetTokenInformation") || !GetTokenInformation(token, class, answer, room, size)) return FALSE;
    DWORD level = variable_number("FAKE_INTEGRITY");
    if (class == TokenIntegrityLevel && level)
        *GetSidSubAuthority(((TOKEN_MANDATORY_LABEL *)answer)->Label.Sid, 0) = level;
    return TRUE;
}

static LSTATUS WINAPI fake_RegCreateKeyExW(HKEY root, const wchar_t *path, DWORD reserved, wchar_t *class,
                                           DWORD options, REGSAM access, SECURITY_ATTRIBUTES *security, HKEY *key,
                                           DWORD *disposition) {
    DWORD level = variable_number("FAKE_INTEGRITY");
    if (root == HKEY_LOCAL_MACHINE && level && level < SECURITY_MANDATORY_HIGH_RID) return ERROR_ACCESS_DENIED;
    return RegCreateKeyExW(root, path, reserved, class, options, access, security, key, disposition);
}

static const wchar_t *last_name(const wchar_t *path) {
    const wchar_t *slash = wcsrchr(path, L'\\');
    return slash ? slash + 1 : path;
}

static DWORD WINAPI fake_GetNamedSecurityInfoW(const wchar_t *path, SE_OBJECT_TYPE type, SECURITY_INFORMATION wanted,
                                               PSID *owner, PSID *group, ACL **list, ACL **audit_list,
                                               void **descriptor) {
    if (fake_fails("GetNamedSecurityInfoW")) return ERROR_ACCESS_DENIED;
    wchar_t text[1000];
    if (!read_text(L"Security", 0, last_name(path), text, ARRAYSIZE(text)))
        return GetNamedSecurityInfoW(path, type, wanted, owner, group, list, audit_list, descriptor);
    if (!ConvertStringSecurityDescriptorToSecurityDescriptorW(text, SDDL_REVISION_1, descriptor, NULL))
        return GetLastError();
    BOOL unused;
    if (wanted & OWNER_SECURITY_INFORMATION) GetSecurityDescriptorOwner(*descriptor, owner, &unused);
    if (wanted & DACL_SECURITY_INFORMATION) GetSecurityDescriptorDacl(*descriptor, &unused, list, &unused);
    return ERROR_SUCCESS;
}

static BOOL WINAPI fake_CreateDirectoryW(const wchar_t *path, SECURITY_ATTRIBUTES *security) {
    if (!CreateDirectoryW(path, NULL)) return FALSE;
    if (!security) return TRUE;
    wchar_t *text;
    SECURITY_INFORMATION parts = OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION;
    void *given = security->lpSecurityDescriptor;
    if (!ConvertSecurityDescriptorToStringSecurityDescriptorW(given, SDDL_REVISION_1, parts, &text, NULL)) return FALSE;
    DWORD size = (wcslen(text) + 1) * sizeof *text;
    RegSetKeyValueW(HKEY_LOCAL_MACHINE, L"SYSTEM\\Fake\\Security", last_name(path), REG_SZ, text, size);
    LocalFree(text);
    return TRUE;
}

const Hook security_hooks[] = {
    HOOK("advapi32.dll", OpenProcessToken),
    HOOK("advapi32.dll", GetTokenInformation),
    HOOK("advapi32.dll", RegCreateKeyExW),
    HOOK("advapi32.dll", GetNamedSecurityInfoW),
    HOOK("kernel32.dll", CreateDirectoryW),
    {0},
};
