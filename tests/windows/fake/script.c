/* Reads the description of the machine, and keeps count of what is done with it. */
#include <stdio.h>
#include <stdlib.h>
#include "fake.h"

static unsigned call_count;
static int open_count;

/* The number zero stands for the group's own key. */
HKEY open_key(const wchar_t *group, unsigned number) {
    wchar_t path[100];
    swprintf(path, ARRAYSIZE(path), number ? L"SYSTEM\\Fake\\%ls\\%u" : L"SYSTEM\\Fake\\%ls", group, number);
    HKEY key;
    return RegOpenKeyExW(HKEY_LOCAL_MACHINE, path, 0, KEY_READ, &key) == ERROR_SUCCESS ? key : NULL;
}

unsigned count_keys(const wchar_t *group) {
    DWORD count = 0;
    HKEY key = open_key(group, 0);
    RegQueryInfoKeyW(key, NULL, NULL, NULL, &count, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
    RegCloseKey(key);
    return count;
}

static DWORD read_value(const wchar_t *group, unsigned number, const wchar_t *name, void *data, DWORD size) {
    HKEY key = open_key(group, number);
    LSTATUS status = RegQueryValueExW(key, name, NULL, NULL, data, &size);
    RegCloseKey(key);
    return status == ERROR_SUCCESS ? size : 0;
}

DWORD read_number(const wchar_t *group, unsigned number, const wchar_t *name) {
    DWORD value = 0;
    read_value(group, number, name, &value, sizeof value);
    return value;
}

DWORD read_text(const wchar_t *group, unsigned number, const wchar_t *name, wchar_t *text, DWORD room) {
    text[0] = 0;
    return read_value(group, number, name, text, room * sizeof *text) / sizeof *text;
}

BOOL variable_is(const char *name, const char *value) {
    char text[100] = "";
    GetEnvironmentVariableA(name, text, sizeof text);
    return !strcmp(text, value);
}

unsigned variable_number(const char *name) {
    char text[100] = "";
    GetEnvironmentVariableA(name, text, sizeof text);
    return strtoul(text, NULL, 0);
}

BOOL fake_fails(const char *function) {
    return ++call_count == variable_number("FAKE_FAILING") || variable_is("FAKE_FAILING", function);
}

unsigned fake_call_count(void) { return call_count; }

int fake_count_open(int change) { return open_count += change; }

/* Neighbours differ in one half only, so that a comparison of the other half alone shows. */
LUID fake_luid(unsigned adapter) { return (LUID){.LowPart = 0x7000 + adapter / 2, .HighPart = adapter % 2}; }

unsigned fake_dxgi_adapter(unsigned place) {
    wchar_t name[16];
    swprintf(name, ARRAYSIZE(name), L"%u", place);
    return read_number(L"Dxgi", 0, name);
}
