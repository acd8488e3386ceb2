/* Takes one measurement of one loader, and prints one number.

   measure LOADER open                                microseconds to open it
   measure LOADER start                               the same, with the platforms listed
   measure LOADER memory                              KiB of private memory that this adds
   measure LOADER idle FUNCTION COUNT THREADS WAY     nanoseconds a call, on the idle driver
   measure LOADER real FUNCTION COUNT 1 WAY           the same with a kernel, on the first platform's first device

   WAY is "loader", or "direct" to take the function from the driver's own table. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Under the calling conventions measured here, a function ignores arguments beyond its own. */
typedef long function(void *, long, long, long, long, long, long, long, long);
#define CL(name, ...) ((long (*)())dlsym(loader, #name))(__VA_ARGS__)

static void *loader, *object;
static function *call;
static long count, arguments[8];

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

static long private_kib(void) {
    char line[256];
    long kib = 0;
    FILE *status = fopen("/proc/self/smaps_rollup", "r");
    while (fgets(line, sizeof line, status)) sscanf(line, "Anonymous: %ld", &kib);
    fclose(status);
    return kib;
}

static void *make_calls(void *unused) {
    int status = 0;
    const long *a = arguments;
    for (long at = 0; at < count; at++) status |= call(object, a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
    if (status) exit(1);
    return NULL;
}

/* Sets up the call on a real device, and returns its queue. */
static void *prepare_kernel(void *platform, int launches) {
    static long buffer, one = 1;
    const char *source = "kernel void touch(global int *out) { *out = 1; }";
    void *device;
    if ((int)CL(clGetDeviceIDs, platform, 0xFFFFFFFFL, 1, &device, NULL)) exit(1);
    long context = CL(clCreateContext, NULL, 1, &device, NULL, NULL, NULL);
    void *queue = (void *)CL(clCreateCommandQueue, context, device, 0L, NULL);
    long program = CL(clCreateProgramWithSource, context, 1, &source, NULL, NULL);
    CL(clBuildProgram, program, 0, NULL, NULL, NULL, NULL);
    long kernel = CL(clCreateKernel, program, "touch", NULL);
    buffer = CL(clCreateBuffer, context, 1L, 4L, NULL, NULL);
    CL(clSetKernelArg, kernel, 0, sizeof buffer, &buffer);
    CL(clEnqueueNDRangeKernel, queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL);
    CL(clFinish, queue);
    object = launches ? queue : (void *)kernel;
    memcpy(arguments, launches ? (long[8]){kernel, 1, 0, (long)&one} : (long[8]){0, sizeof buffer, (long)&buffer}, sizeof arguments);
    return queue;
}

/* From the table that the object leads to, which under ICD 2 is the one that the loader has filled. */
static function *direct_function(int slot) {
    void ***fields = object;
    return (fields[0][0] == (void *)TAG ? fields[1] : fields[0])[slot];
}

/* Loaders differ in the order of platforms, so the first one may be among those that lack the function. */
static void choose_platform_with(int slot) {
    void *platforms[128];
    unsigned found = 0;
    if ((int)CL(clGetPlatformIDs, 128, platforms, &found)) exit(1);
    for (unsigned at = 0; at < found && at < 128; at++) {
        object = platforms[at];
        if (direct_function(slot)) return;
    }
    exit(1);
}

int main(int argc, char **argv) {
    const char *mode = argv[2];
    long memory = strcmp(mode, "memory") ? 0 : private_kib();
    double start = now();
    if (!(loader = dlopen(argv[1], RTLD_NOW))) return 1;
    if (strcmp(mode, "open") && (int)CL(clGetPlatformIDs, 1, &object, NULL)) return 1;
    if (argc == 3) return printf("%f\n", memory ? private_kib() - memory : (now() - start) / 1e3) < 0;

    int launches = !strcmp(argv[3], "clEnqueueNDRangeKernel"), threads = atoi(argv[5]);
    int slot = launches ? SLOT_clEnqueueNDRangeKernel : SLOT_clSetKernelArg;
    choose_platform_with(slot);
    void *queue = strcmp(mode, "real") ? NULL : prepare_kernel(object, launches);
    call = strcmp(argv[6], "direct") ? dlsym(loader, argv[3]) : direct_function(slot);
    count = atol(argv[4]);
    pthread_t other;
    start = now();
    if (threads > 1) pthread_create(&other, NULL, make_calls, NULL);
    make_calls(NULL);
    if (threads > 1) pthread_join(other, NULL);
    if (queue) CL(clFinish, queue);
    return printf("%f\n", (now() - start) / count) < 0;
}
