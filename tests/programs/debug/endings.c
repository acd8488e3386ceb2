/* Ends in the way that its argument names. */
#include "rig.h"
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void CL_CALLBACK aborts(cl_mem buffer, void *unused) {
    OK(clFlush(queue));
    abort();
}

static void handler(int signal) { _exit(42); }

int main(int count, char **arguments) {
    const char *ending = arguments[1];
    if (!strcmp(ending, "own-handler")) signal(SIGSEGV, handler);
    set_up("saxpy");
    if (!strcmp(ending, "abort")) {
        OK(clSetMemObjectDestructorCallback(y, aborts, NULL));
        clReleaseMemObject(y);
    } else if (!strcmp(ending, "fault") || !strcmp(ending, "own-handler")) {
        clEnqueueReadBuffer(queue, y, CL_TRUE, 0, BYTES, (void *)16, 0, NULL, NULL);
    } else if (!strcmp(ending, "terminate")) {
        raise(SIGTERM);
    } else if (!strcmp(ending, "fork")) {
        for (int child = 0; child < 2; child++) {
            if (fork() == 0) exit(clGetPlatformIDs(1, &platform, NULL));
            wait(NULL);
        }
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
