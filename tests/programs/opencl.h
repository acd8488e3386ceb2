/* The few declarations that the test programs need, so that they build without OpenCL's headers. */
#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
#define API __stdcall
#else
#define API
#endif

enum { PLATFORM_NAME = 0x902, CONTEXT_PLATFORM = 0x1084, ICDL_NAME = 3 };

typedef int API list_platforms(unsigned room, void **platforms, unsigned *count);
typedef int API platform_info(void *platform, unsigned name, size_t room, void *value, size_t *size);
typedef int API loader_info(unsigned name, size_t room, void *value, size_t *size);
