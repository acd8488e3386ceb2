/* short_of_memory N: lets N allocations succeed, and fails the rest. It lists the platforms, and lists them again once
   memory is back. Prints both statuses, and whether any allocation was refused. closedir always fails. */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include "../opencl.h"

list_platforms clGetPlatformIDs;
void *__libc_malloc(size_t size), *__libc_calloc(size_t count, size_t size), *__libc_realloc(void *block, size_t size);

static long allowed = -1, refused;

static int may_allocate(void) {
    if (allowed > 0) return allowed--, 1;
    if (allowed < 0) return 1;
    refused = 1;
    errno = ENOMEM;
    return 0;
}

void *malloc(size_t size) { return may_allocate() ? __libc_malloc(size) : NULL; }
void *calloc(size_t count, size_t size) { return may_allocate() ? __libc_calloc(count, size) : NULL; }
void *realloc(void *block, size_t size) { return may_allocate() ? __libc_realloc(block, size) : NULL; }

int closedir(DIR *directory) {
    errno = EIO;
    return -1;
}

int main(int argc, char **argv) {
    void *platforms[4];
    allowed = atol(argv[1]);
    int first = clGetPlatformIDs(4, platforms, NULL);
    allowed = -1;
    printf("%d %d %ld\n", first, clGetPlatformIDs(4, platforms, NULL), refused);
    return 0;
}
