#include "../rig.h"

int main(void) {
    set_up("saxpy");
    size_t origin[3] = {FAULTY ? 1 : 0}, zero[3] = {0}, region[3] = {100, 40, 1};
    clEnqueueWriteBufferRect(queue, y, CL_TRUE, origin, zero, region, 0, 0, 0, 0, host, 0, NULL, NULL); /* here */
    return tear_down();
}
