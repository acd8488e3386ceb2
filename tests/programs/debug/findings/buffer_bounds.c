#include "../rig.h"

int main(void) {
    set_up("saxpy");
    clEnqueueReadBuffer(queue, y, CL_TRUE, 8, FAULTY ? BYTES : BYTES - 8, host, 0, NULL, NULL); /* here */
    return tear_down();
}
