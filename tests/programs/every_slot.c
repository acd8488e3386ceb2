/* every_slot [null]: calls each slot on each mock platform with distinct arguments, and prints what it sent and got.
   With "null", the handle is NULL. */
#include <stdio.h>
#include <string.h>
#include "opencl.h"

typedef uint32_t u32;
typedef uint64_t u64;
typedef uintptr_t word;

#ifdef _WIN32
#define LINKED_ON_UNIX QUERIED
#else
#define LINKED_ON_UNIX LINKED
#endif

#define CALL(reach, result, name, types, arguments) result API name types;
#define CALL_VOID CALL
#include "generated/calls.h"
#undef CALL
#undef CALL_VOID

static word handle, properties[3] = {CONTEXT_PLATFORM};
static int errcode;
static u64 sent[16];
static int sent_count;

#define HANDLE handle
#define HANDLES (word)&handle
#define PROPERTIES (word)properties
#define ERRCODE (word)&errcode
#define FUNCTION_NAME (word)"clUnknownMOCK"
/* Both halves differ, so a 64-bit argument that is cut or split shows. */
#define DISTINCT (0x1122334455667700ull + 0x100000001ull * (unsigned)at_)
#define ARG(type, at, value) ({ enum { at_ = at }; (type)send(at, (type)(value)); })

static u64 send(int at, u64 value) {
    if (at >= sent_count) sent_count = at + 1;
    return sent[at] = value;
}

static void print_hex(u64 value) {
    if (value >> 32) printf(" %x%08x", (unsigned)(value >> 32), (unsigned)value);
    else printf(" %x", (unsigned)value);
}

static void report(const char *platform, const char *name, u64 result) {
    printf("%s:echo %s", platform, name);
    for (int at = 0; at < sent_count; at++) print_hex(sent[at]);
    printf(" ->");
    print_hex(result);
    printf(" errcode %d\n", errcode);
    sent_count = errcode = 0;
}

static int is_answered_by_the_loader(const char *name) {
    return !strcmp(name, "clGetPlatformIDs") || !strcmp(name, "clUnloadCompiler") ||
           !strcmp(name, "clGetExtensionFunctionAddress");
}

#define LINKED(name) name
#define QUERIED(name) clGetExtensionFunctionAddress((word)#name)
#define CALL(reach, result, name, types, arguments) \
    if (!is_answered_by_the_loader(#name)) report(platform, #name, ((result(API *) types)reach(name))arguments);
#define CALL_VOID(reach, result, name, types, arguments) \
    report(platform, #name, (((result(API *) types)reach(name))arguments, 0));

static void call_all(const char *platform) {
#include "generated/calls.h"
}

int main(int argc, char **argv) {
    char name[64] = "";
    loader_info *info = (loader_info *)clGetExtensionFunctionAddress((word)"clGetICDLoaderInfoOCLICD");
    if (info) info(ICDL_NAME, sizeof name, name, NULL);
    printf("loader %s\n", name);

    word platforms[8];
    u32 count = 0;
    clGetPlatformIDs(8, (word)platforms, (word)&count);
    for (u32 at = 0; at < count && at < 8; at++) {
        clGetPlatformInfo(platforms[at], PLATFORM_NAME, sizeof name, (word)name, 0);
        word(API * start_echoing)(void) = (void *)clGetExtensionFunctionAddressForPlatform(platforms[at], (word)"clEchoMOCK");
        if (!start_echoing) continue;
        handle = start_echoing();
        if (argc > 1 && !strcmp(argv[1], "null")) handle = 0;
        properties[1] = platforms[at];
        call_all(name);
    }
    return 0;
}
