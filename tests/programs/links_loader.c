/* A library that is no driver, and only inherits OpenCL's functions from the loader that it links. */
#include "opencl.h"

list_platforms clGetPlatformIDs;

int count_platforms(unsigned *count) { return clGetPlatformIDs(0, NULL, count); }
