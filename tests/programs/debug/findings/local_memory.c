#include "../rig.h"

int main(void) {
    set_up("stage");
    OK(clSetKernelArg(kernel, 0, sizeof y, &y));
    OK(clSetKernelArg(kernel, 1, FAULTY ? 1 << 28 : 40, NULL));
    LAUNCH(COUNT, 10); /* here */
    return tear_down();
}
