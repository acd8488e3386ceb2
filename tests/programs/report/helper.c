/* A library that a driver needs. An old build of it gives 0. */
int helper(void) { return ANSWER; }
