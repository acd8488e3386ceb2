/* The few declarations that the test programs need, so that they build without OpenCL's headers. */
#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
#define API __stdcall
#else
#define API
#endif

enum { PLATFORM_VERSION = 0x901, PLATFORM_NAME = 0x902, PLATFORM_EXTENSIONS = 0x904, PLATFORM_ICD_SUFFIX = 0x920 };
enum { CONTEXT_PLATFORM = 0x1084, ICDL_NAME = 3, LAYER_API_VERSION = 0x4240 };
enum { OUT_OF_HOST_MEMORY = -6, INVALID_VALUE = -30 };

typedef int API list_platforms(unsigned room, void **platforms, unsigned *count);
typedef int API platform_info(void *platform, unsigned name, size_t room, void *value, size_t *size);
typedef int API loader_info(unsigned name, size_t room, void *value, size_t *size);
