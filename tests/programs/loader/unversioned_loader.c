/* A loader without symbol versions. Like a real one that is registered as a driver, it never returns when asked.
   With -DSTUB it knows nothing of drivers, like a library that only forwards to a loader. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int clGetPlatformIDs(void) { return pause(); }

void *clGetExtensionFunctionAddress(const char *name) {
#ifndef STUB
    if (!getenv("OCL_ICD_VENDORS") && !strcmp(name, "clIcdGetPlatformIDsKHR")) return NULL;
#endif
    clGetPlatformIDs();
    return NULL;
}
