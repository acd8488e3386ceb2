#include "../rig.h"

int main(void) {
    set_up("saxpy");
    set_saxpy_arguments();
    LAUNCH(COUNT, FAULTY ? 64 : 10); /* here */
    return tear_down();
}
