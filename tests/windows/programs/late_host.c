/* late_host [idle]: has late_caller.dll load OpenCL.dll. With "idle", nothing calls the loader before the exit. */
#include <windows.h>

void load_opencl(BOOL uses_it);

int main(int argc, char **argv) {
    load_opencl(argc == 1);
    return 0;
}
