/* Does what programs may do to their process, around calls that need no compiler. Its argument names the deed. */
#define _GNU_SOURCE
#include "rig.h"
#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define IS(name) (!strcmp(arguments[1], name))

static volatile sig_atomic_t signals, is_done;

static void mistake(void) { CHECK(!clCreateBuffer(context, 0, 0, NULL, NULL)); }

static void *work(void *rounds) {
    cl_command_queue own = clCreateCommandQueue(context, device, 0, NULL);
    for (long round = 0; round < (long)rounds && !is_done; round++) {
        cl_mem buffer = clCreateBuffer(context, 0, 64, NULL, NULL);
        cl_event event;
        OK(clEnqueueWriteBuffer(own, buffer, CL_FALSE, 0, 64, host, 0, NULL, &event));
        OK(clWaitForEvents(1, &event) | clReleaseEvent(event) | clReleaseMemObject(buffer));
    }
    OK(clReleaseCommandQueue(own));
    return NULL;
}

static void *errs(void *unused) {
    mistake();
    return NULL;
}

static void *errs_until_done(void *unused) {
    while (!is_done) mistake();
    return NULL;
}

static void *errs_while_cancelled(void *unused) {
    pthread_cancel(pthread_self());
    mistake();
    is_done = 1;
    pthread_testcancel();
    return NULL;
}

static void count_signal(int number) { signals++; }
static void exit_at_signal(int number) { exit(0); }
static void call_at_exit(void) { clFlush(queue); }

static int entries(const char *path) {
    int count = 0;
    DIR *folder = opendir(path);
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

static void describe_process(void) {
    printf("%d threads, %d descriptors, handlers:", entries("/proc/self/task"), entries("/proc/self/fd"));
    for (int number = 1; number < 32; number++) {
        struct sigaction action;
        if (!sigaction(number, NULL, &action) && action.sa_handler != SIG_DFL) printf(" %d", number);
    }
}

int main(int count, char **arguments) {
    pthread_t threads[4];
    setvbuf(stdout, NULL, _IONBF, 0);
    find_device();
    CHECK(context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    CHECK(queue = clCreateCommandQueue(context, device, 0, NULL));

    if (IS("errs")) mistake();
    if (IS("looks-around")) mistake(), describe_process();
    if (IS("closes-all")) closefrom(0), mistake();
    if (IS("leaks-and-vanishes")) _exit(0);
    if (IS("leaks-and-executes")) execlp("true", "true", NULL);
    if (IS("lingers")) usleep(500000);
    if (IS("errs-after-a-kill")) {
        pid_t command = atoi(arguments[2]);
        kill(command, SIGKILL);
        usleep(100000);
        mistake();
    }
    if (IS("aborts")) abort();
    if (IS("drops-root")) {
        CHECK(!setuid(65534));
        if (!fork()) mistake(), _exit(0);
        wait(NULL);
    }
    if (IS("works-in-threads")) {
        for (int index = 0; index < 4; index++) pthread_create(&threads[index], NULL, work, (void *)500);
        for (int index = 0; index < 4; index++) pthread_join(threads[index], NULL);
    }
    if (IS("is-cancelled")) {
        pthread_create(threads, NULL, errs_while_cancelled, NULL);
        pthread_join(threads[0], NULL);
        CHECK(is_done);
    }
    if (IS("has-a-small-stack")) {
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        /* glibc's least is too little for the frames of an unoptimised layer. */
        pthread_attr_setstacksize(&attributes, getenv("OCL_TEST_SHIPPED_LAYER") ? 16 << 10 : 64 << 10);
        pthread_create(threads, &attributes, errs, NULL);
        pthread_join(threads[0], NULL);
    }
    if (IS("forks-during-findings")) {
        pthread_create(threads, NULL, errs_until_done, NULL);
        for (int child = 0, status; child < 20; child++) {
            if (!fork()) alarm(60), _exit(clGetPlatformIDs(1, &platform, NULL));
            CHECK(wait(&status) > 0 && status == 0);
        }
        is_done = 1;
        pthread_join(threads[0], NULL);
    }
    if (IS("exits-in-a-handler")) {
        atexit(call_at_exit);
        signal(SIGALRM, exit_at_signal);
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
        for (;;) clGetPlatformIDs(1, &platform, NULL);
    }
    if (IS("counts-interrupts")) {
        signal(SIGINT, count_signal);
        kill(count > 2 ? getppid() : 0, SIGINT);
        while (!signals) usleep(1000);
        for (int nap = 0; nap < 20; nap++) usleep(10000);
        printf("%d", signals);
    }
    if (IS("hangs")) {
        cl_event gate = clCreateUserEvent(context, NULL);
        if (!fork()) usleep(500000), execlp("kill", "kill", "-INT", "0", NULL);
        clWaitForEvents(1, &gate);
    }
    OK(clReleaseCommandQueue(queue) | clReleaseContext(context));
    return 0;
}
