#include "../rig.h"

int main(void) {
    set_up("saxpy");
    double a = 2;
    clSetKernelArg(kernel, 0, FAULTY ? sizeof a : sizeof(float), &a); /* here */
    return tear_down();
}
