/* A fake Windows beneath unmodified programs and DLLs, for Wine.

   It is built as bcryptprimitives.dll, which Rust's std imports and Wine 8 lacks, so icd-scan.exe loads it by itself.
   The test programs link it. It then redirects the imports of every module that is not Wine's own.

   The machine is described under HKLM\SYSTEM\Fake:
     Adapters\N   an adapter of the display kernel, with its registry values and perhaps ComputeOnly; N counts from 1
     Devices\N    a Plug and Play device, with its software key's values, and Id, Class, Parent, Status and Problem
     Dxgi         the value N is the number of the adapter that DXGI lists at place N
     Package      the value Path is the folder of the OpenCLOn12 package
     Security     a value's name is a file's or folder's name, and its data the security descriptor, in SDDL

   Variables describe one process:
     FAKE_INTEGRITY  its integrity level
     FAKE_FAILING    the name of a function that always fails, or the number of the one call that fails
     FAKE_ABSENT     the name of a function that this Windows lacks
     FAKE_ARRIVAL    if set, the last adapter and the last device arrive just after they have been counted
     FAKE_BINARY_CLASS  if set, a caller with room for just a GUID gets a device's class as one, not as a string */
#include <windows.h>

typedef struct {
    const char *dll;
    const char *name;
    void *function;
} Hook;

#define HOOK(dll, name) {dll, #name, fake_##name}

/* Each list ends with an empty entry. */
extern const Hook display_kernel_hooks[], device_hooks[], package_hooks[], security_hooks[], dll_directory_hooks[];

void inherit_dll_directory(void);

/* script.c */
HKEY open_key(const wchar_t *group, unsigned number);
unsigned count_keys(const wchar_t *group);
DWORD read_number(const wchar_t *group, unsigned number, const wchar_t *name);
/* Returns the length with the NUL, or zero. */
DWORD read_text(const wchar_t *group, unsigned number, const wchar_t *name, wchar_t *text, DWORD room);
BOOL variable_is(const char *name, const char *value);
unsigned variable_number(const char *name);

/* These are exported, for dxgi.dll and the test programs. */
/* Counts a call, and says whether it is to fail. */
BOOL fake_fails(const char *function);
unsigned fake_call_count(void);
/* Adds to the number of open adapters and DXGI objects, and returns it. */
int fake_count_open(int change);
LUID fake_luid(unsigned adapter);
/* Zero after the last place. */
unsigned fake_dxgi_adapter(unsigned place);
