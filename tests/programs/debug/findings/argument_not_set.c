#include "../rig.h"

int main(void) {
    set_up("saxpy");
    float a = 2;
    OK(clSetKernelArg(kernel, 0, sizeof a, &a));
    OK(clSetKernelArg(kernel, 1, sizeof x, &x));
    if (!FAULTY) OK(clSetKernelArg(kernel, 2, sizeof y, &y));
    LAUNCH(COUNT, 10); /* here */
    return tear_down();
}
