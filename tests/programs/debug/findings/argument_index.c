#include "../rig.h"

int main(void) {
    set_up("saxpy");
    clSetKernelArg(kernel, FAULTY ? 3 : 2, sizeof y, &y); /* here */
    return tear_down();
}
