/* A correct program whose callbacks use objects that it has released, or has not been given yet. */
#include "rig.h"
#include <semaphore.h>

static sem_t was_called;

static void CL_CALLBACK completed(cl_event event, cl_int status, void *data) {
    cl_command_type type;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    CHECK(type == CL_COMMAND_WRITE_BUFFER && status == CL_COMPLETE && data == host);
    sem_post(&was_called);
}

static void CL_CALLBACK destroyed(cl_mem buffer, void *other) {
    OK(clReleaseMemObject(other));
    sem_post(&was_called);
}

static void CL_CALLBACK linked(cl_program result, void *data) {
    OK(clRetainProgram(result));
    sem_post(&was_called);
}

int main(void) {
    sem_init(&was_called, 0, 0);
    set_up("saxpy");

    cl_event gate = clCreateUserEvent(context, NULL), event;
    OK(clEnqueueWriteBuffer(queue, y, CL_FALSE, 0, BYTES, host, 1, &gate, &event));
    OK(clSetEventCallback(event, CL_COMPLETE, completed, host));
    OK(clReleaseEvent(event));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clReleaseEvent(gate));
    OK(clFinish(queue));
    sem_wait(&was_called);

    cl_mem first = clCreateBuffer(context, 0, BYTES, NULL, NULL), second = clCreateBuffer(context, 0, BYTES, NULL, NULL);
    OK(clSetMemObjectDestructorCallback(first, destroyed, second));
    OK(clReleaseMemObject(first));
    sem_wait(&was_called);

    /* The linked program is likely to get the address of the one that is released here. */
    cl_program part = from_source("kernel void f() {}");
    OK(clCompileProgram(part, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    OK(clReleaseProgram(from_source("kernel void g() {}")));
    cl_program whole = clLinkProgram(context, 0, NULL, NULL, 1, &part, linked, NULL, NULL);
    sem_wait(&was_called);
    OK(clReleaseProgram(whole));
    OK(clReleaseProgram(whole));
    OK(clReleaseProgram(part));
    return tear_down();
}
