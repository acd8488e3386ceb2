/* Uses the loader and other.rs in one program. */
#include <stdio.h>
#include "platforms.h"

unsigned count_caught_panics(void);

int main(void) {
    unsigned platforms = count_platforms();
    printf("%u platform, and %u panic caught\n", platforms, count_caught_panics());
    return 0;
}
