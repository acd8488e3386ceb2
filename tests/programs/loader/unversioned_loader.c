/* A loader without symbol versions. Like a real one that is registered as a driver, it never returns when asked. */
#include <stdlib.h>
#include <unistd.h>

int clGetPlatformIDs(void) { return getenv("OCL_ICD_VENDORS") ? pause() : 0; }

void *clGetExtensionFunctionAddress(const char *name) {
    clGetPlatformIDs();
    return NULL;
}
