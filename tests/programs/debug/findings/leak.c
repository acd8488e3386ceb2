#include "../rig.h"

int main(void) {
    set_up("saxpy");
    for (int round = 0; round < 5; round++) {
        cl_mem buffer = clCreateBuffer(context, 0, BYTES, NULL, NULL); /* here */
        if (!FAULTY) OK(clReleaseMemObject(buffer));
    }
    return tear_down();
}
