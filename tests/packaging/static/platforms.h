#include <stddef.h>

#ifdef __cplusplus
extern "C"
#endif
int clGetPlatformIDs(unsigned room, void **platforms, unsigned *count);

static unsigned count_platforms(void) {
    unsigned count = 0;
    clGetPlatformIDs(0, NULL, &count);
    return count;
}
