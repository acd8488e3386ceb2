/* Plays a loader: starts the layer that its argument names, and makes one call through it if the layer wants that. */
#include <dlfcn.h>

typedef int function(unsigned, void *, void *);

static int no_platforms(unsigned room, void *platforms, void *count) { return -1001; }

int main(int count, char **arguments) {
    static function *target[1] = {no_platforms};
    function **table;
    unsigned length;
    int (*start)(unsigned, void *, unsigned *, void *) = dlsym(dlopen(arguments[1], RTLD_NOW), "clInitLayer");
    if (start(1, target, &length, &table)) return 1;
    if (table[0]) table[0](0, 0, &length);
    return 0;
}
