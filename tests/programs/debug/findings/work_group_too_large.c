#include "../rig.h"

int main(void) {
    set_up("saxpy");
    set_saxpy_arguments();
    LAUNCH(FAULTY ? 65536 : COUNT, FAULTY ? 65536 : 10); /* here */
    return tear_down();
}
