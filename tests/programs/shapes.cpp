// Prints the offset and the shape of each member of the C headers' cl_icd_dispatch. MEMBERS names them.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <cstddef>
#include <iostream>
#include <string>
#include <type_traits>

template <class T> struct Shape {
    static std::string text() {
        if constexpr (std::is_integral_v<T>) {
            // The signedness of a plain char differs between targets, and does not matter.
            return (sizeof(T) == 1 ? "b" : std::is_signed_v<T> ? "i" : "u") + std::to_string(sizeof(T));
        } else {
            return "_";
        }
    }
};
template <class T> struct Shape<T *> {
    static std::string text() { return (std::is_const_v<T> ? "*const " : "*") + Shape<std::remove_const_t<T>>::text(); }
};
template <class Result, class... Parameters> struct Shape<Result (*)(Parameters...)> {
    static std::string text() { return "fn(" + (std::string() + ... + (Shape<Parameters>::text() + ",")) + ")" + Shape<Result>::text(); }
};

int main() {
#define MEMBER(name) std::cout << #name " " << offsetof(cl_icd_dispatch, name) << " " << Shape<decltype(cl_icd_dispatch::name)>::text() << "\n";
    MEMBERS
}
