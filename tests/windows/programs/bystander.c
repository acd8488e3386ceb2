/* bystander linger: stays for ever.
   bystander crash: crashes.
   bystander dialog: stands in for the crash dialog, and notes that it was raised. */
#include <stdio.h>
#include <string.h>
#include <windows.h>

int main(int argc, char **argv) {
    if (!strcmp(argv[1], "linger")) Sleep(INFINITE);
    if (!strcmp(argv[1], "crash")) *(volatile int *)8 = 0;
    return fclose(fopen("dialog-raised", "w"));
}
