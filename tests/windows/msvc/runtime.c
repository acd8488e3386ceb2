/* Stands in for Microsoft's static C runtime, libcmt.lib: what the compiler refers to. The start-up code is beside
   this file, and the C library's own functions come from msvcrt.dll and from mingw. */
#include <stdlib.h>
#include <windows.h>

int _fltused;

ULONG _tls_index;
static char tls_start __attribute__((section(".tls"), used));
static char tls_end __attribute__((section(".tls$ZZZ"), used));
static const PIMAGE_TLS_CALLBACK before_callbacks __attribute__((section(".CRT$XLA"), used));
static const PIMAGE_TLS_CALLBACK after_callbacks __attribute__((section(".CRT$XLZ"), used));
const IMAGE_TLS_DIRECTORY _tls_used = {
    (ULONG_PTR)&tls_start, (ULONG_PTR)&tls_end, (ULONG_PTR)&_tls_index, (ULONG_PTR)(&before_callbacks + 1),
};

/* Touches each page of a large frame, whose size is in rax. */
__asm__(".globl __chkstk\n"
        "__chkstk: push %rcx; push %rax; lea 24(%rsp), %rcx\n"
        "1: sub $4096, %rcx; test %eax, (%rcx); sub $4096, %rax; jg 1b\n"
        "pop %rax; pop %rcx; ret\n");

/* The table of C++'s type_info, which std's panics name. */
__asm__(".globl \"??_7type_info@@6B@\"\n\"??_7type_info@@6B@\": .quad 0\n");

/* A panic aborts, so no frame has anything to clean up. */
EXCEPTION_DISPOSITION __CxxFrameHandler3(void) { return ExceptionContinueSearch; }

int atexit(void (*handler)(void)) { return _onexit((_onexit_t)handler) ? 0 : -1; }

/* mingw's mathematical functions report their errors here. */
void __mingw_raise_matherr(void) {}
