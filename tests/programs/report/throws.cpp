// A library whose exception nobody catches.
#include <stdexcept>

extern "C" int helper() { throw std::runtime_error("the firmware is too old"); }
