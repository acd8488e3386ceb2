/* unloads PLUGIN DRIVER: uses the plug-in and closes it, three times, and says what is left in memory. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

static const char *state(const char *library) { return dlopen(library, RTLD_LAZY | RTLD_NOLOAD) ? "stays" : "unloaded"; }

int main(int argc, char **argv) {
    for (int round = 0; argc == 3 && round < 3; round++) {
        void *plugin = dlopen(argv[1], RTLD_NOW);
        if (!plugin) {
            puts(dlerror());
            return 1;
        }
        unsigned platforms = ((unsigned (*)(void))dlsym(plugin, "plugin_platforms"))();
        dlclose(plugin);
        printf("%u platform; %s; driver %s\n", platforms, state(argv[1]), state(argv[2]));
    }
    return 0;
}
