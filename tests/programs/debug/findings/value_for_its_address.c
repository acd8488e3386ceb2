#include "../rig.h"

int main(void) {
    set_up("saxpy");
    float a = 2;
    clSetKernelArg(kernel, 0, FAULTY ? sizeof(void *) : sizeof a, FAULTY ? (void *)42 : &a); /* here */
    return tear_down();
}
