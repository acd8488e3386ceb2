#include "../rig.h"
#include <semaphore.h>

static void CL_CALLBACK built(cl_program built_program, void *semaphore) { sem_post(semaphore); }

int main(void) {
    set_up("saxpy");
    sem_t is_built;
    sem_init(&is_built, 0, 0);
    cl_program other = from_source(FAULTY ? "kernel void f(global int *p) { *p = nowhere; }" : "kernel void f() {}");
    clBuildProgram(other, 0, NULL, NULL, built, &is_built); /* here */
    sem_wait(&is_built);
    OK(clReleaseProgram(other));
    return tear_down();
}
