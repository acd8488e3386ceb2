/* A library from which a driver takes a function. */
int helper(void) { return 77; }
