#include "../rig.h"

int main(void) {
    set_up("saxpy");
    clEnqueueReadBuffer(queue, y, CL_TRUE, 0, BYTES, host, FAULTY ? 3 : 0, NULL, NULL); /* here */
    return tear_down();
}
