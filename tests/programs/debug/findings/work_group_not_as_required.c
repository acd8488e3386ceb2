#include "../rig.h"

int main(void) {
    set_up("in_tens");
    OK(clSetKernelArg(kernel, 0, sizeof y, &y));
    LAUNCH(COUNT, FAULTY ? 20 : 10); /* here */
    return tear_down();
}
