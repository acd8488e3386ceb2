/* A library that uses OpenCL in its destructor, and with -DEARLY in its constructor too. It does not link a loader,
   so its destructor may run after the loader's. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include "opencl.h"

static void *platform;
static list_platforms *list;
static platform_info *info;

void use_opencl(void) {
    list = dlsym(RTLD_DEFAULT, "clGetPlatformIDs");
    info = dlsym(RTLD_DEFAULT, "clGetPlatformInfo");
    list(1, &platform, NULL);
}

#ifdef EARLY
__attribute__((constructor)) static void first(void) { use_opencl(); }
#endif

__attribute__((destructor)) static void last(void) {
    char name[64] = "";
    void *again = NULL;
    int listed = list(1, &again, NULL), asked = info(platform, PLATFORM_NAME, sizeof name, name, NULL);
    printf("at exit: %d %d %d %s\n", listed, again == platform, asked, name);
}
