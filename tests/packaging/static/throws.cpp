// Throws through a frame with a destructor, which takes most of the unwinder's functions.
#include <cstdio>
#include "platforms.h"

static int destructors;

struct Counted {
    ~Counted() { destructors++; }
};

static void throw_the_count() {
    Counted counted;
    throw count_platforms();
}

int main() {
    try {
        throw_the_count();
    } catch (unsigned count) {
        std::printf("caught %u platform, after %d destructor\n", count, destructors);
    }
}
