/* Threads that use OpenCL with nothing to order them but the loader: some wait for start-up, and some come after it. */
#include <pthread.h>
#include <unistd.h>
#include "../opencl.h"

enum { THREADS = 12 };

list_platforms clGetPlatformIDs;
platform_info clGetPlatformInfo;

static void *use_opencl(void *argument) {
    long number = (long)argument;
    void *platform = NULL;
    char name[64];
    if (number >= THREADS / 2) usleep(20000 * number);
    /* The others ask the default platform, in their first call. */
    if (number % 2 == 0 && clGetPlatformIDs(1, &platform, NULL)) return "failed";
    return clGetPlatformInfo(platform, PLATFORM_NAME, sizeof name, name, NULL) ? "failed" : NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    int failures = 0;
    for (long at = 0; at < THREADS; at++) pthread_create(&threads[at], NULL, use_opencl, (void *)at);
    for (int at = 0; at < THREADS; at++) {
        void *failure;
        pthread_join(threads[at], &failure);
        failures += failure != NULL;
    }
    return failures;
}
