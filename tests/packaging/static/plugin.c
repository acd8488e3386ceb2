/* A shared library with the loader inside it. */
#include "platforms.h"

unsigned plugin_platforms(void) { return count_platforms(); }
