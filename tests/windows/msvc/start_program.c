/* Rust asks Windows for the arguments itself. */
#include <stdlib.h>

int main(int argc, char **argv);

void mainCRTStartup(void) { exit(main(0, NULL)); }
