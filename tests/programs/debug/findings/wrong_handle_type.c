#include "../rig.h"

int main(void) {
    set_up("saxpy");
    cl_int status = clFinish(FAULTY ? (cl_command_queue)context : queue); /* here */
    CHECK(status == (FAULTY ? CL_INVALID_COMMAND_QUEUE : CL_SUCCESS));
    return tear_down();
}
