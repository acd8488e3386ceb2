/* Makes the first call on a thread with the smallest stack that the system gives, and prints how many platforms it found. */
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include "../opencl.h"

list_platforms clGetPlatformIDs;

static void *first_call(void *count) {
    void *platform;
    clGetPlatformIDs(1, &platform, count);
    return NULL;
}

int main(void) {
    pthread_attr_t attributes;
    pthread_t thread;
    unsigned count = 0;
    pthread_attr_init(&attributes);
    if (pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN)) return 1;
    if (pthread_create(&thread, &attributes, first_call, &count)) return 1;
    pthread_join(thread, NULL);
    printf("%u\n", count);
    return 0;
}
