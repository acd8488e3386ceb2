/* Ends in the way that its argument names. */
#include "rig.h"
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void CL_CALLBACK aborts(cl_program built, void *unused) {
    OK(clFlush(queue));
    abort();
}

static void CL_CALLBACK is_killed(cl_program built, void *unused) { raise(SIGKILL); }

static void CL_CALLBACK exits(cl_program built, void *unused) { exit(4); }

static void handler(int signal) { _exit(42); }

int main(int count, char **arguments) {
    const char *ending = arguments[1];
    set_up("saxpy");
    /* A second argument makes so many calls that the trace is buffered. */
    for (int call = 0; count > 2 && call < 5000; call++) OK(clFlush(queue));
    if (!strcmp(ending, "own-handler")) signal(SIGSEGV, handler);
    if (!strcmp(ending, "abort") || !strcmp(ending, "kill") || !strcmp(ending, "exit")) {
        /* PoCL 3.1 and 7.1 both run this callback within the call. 7.1 does not do that for a destructor callback. */
        cl_program other = from_source("kernel void nothing(void) {}");
        clBuildProgram(other, 0, NULL, NULL, *ending == 'a' ? aborts : *ending == 'k' ? is_killed : exits, NULL);
    } else if (!strcmp(ending, "fault") || !strcmp(ending, "own-handler")) {
        clEnqueueReadBuffer(queue, y, CL_TRUE, 0, BYTES, (void *)16, 0, NULL, NULL);
    } else if (!strcmp(ending, "terminate")) {
        raise(SIGTERM);
    } else if (!strcmp(ending, "fork")) {
        for (int child = 0; child < 2; child++) {
            if (fork() == 0) exit(clRetainKernel(kernel));
            wait(NULL);
        }
    } else if (!strcmp(ending, "close-all")) {
        for (int descriptor = 3; descriptor < 1024; descriptor++) close(descriptor);
        int own = fileno(fopen("own.txt", "w"));
        for (int descriptor = 3; descriptor < 1024; descriptor++) dup2(own, descriptor);
    } else if (!strcmp(ending, "close-stderr")) {
        return fclose(stderr);
    } else if (!strcmp(ending, "no-wait")) {
        set_saxpy_arguments();
        cl_event event;
        cl_int status;
        OK(LAUNCH(COUNT, 10));
        OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &event));
        OK(clFlush(queue));
        do {
            usleep(1000);
            OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
        } while (status > CL_COMPLETE);
        return 0;
    }
    return tear_down();
}
