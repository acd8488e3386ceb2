/* A library that leaks a context, and says each time that it is started. */
#include "rig.h"

__attribute__((constructor)) static void started(void) { puts("started"); }

int main(void) {
    find_device();
    CHECK(context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    return 0;
}
