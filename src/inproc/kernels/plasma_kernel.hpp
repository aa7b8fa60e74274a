// Finds, in the name of a task or a region, a kernel that PLASMA's users know by its class and colour.
#pragma once

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>

namespace taskscope {

struct PlasmaKernel {
    std::string_view name;
    std::string_view kernel_class;  // "blas1", "blas2", "blas3", "lapack", "tile" or "idle"
    std::string_view hue;
};

inline constexpr PlasmaKernel kPlasmaKernels[] = {
#define KERNEL(name, kernel_class, hue) {#name, #kernel_class, #hue},
#include "inproc/kernels/table.def"
};

// For a name such as "dgemm", "CORE_zpotrf" or "gemm (a.c:3)"; null if it holds none.
inline const PlasmaKernel* find_plasma_kernel(std::string_view name) {
    // As one word among others, "wait" is no kernel.
    static constexpr PlasmaKernel kWait{"wait", "idle", "black"};
    if (name == kWait.name) return &kWait;
    std::string word;
    for (const char c : std::string(name.substr(0, name.find(" ("))) + ' ') {
        if (std::isalnum(static_cast<unsigned char>(c)) != 0) {
            word += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
            continue;
        }
        // Up to two letters of precision come first: "dgemm", "idamax", "dznrm2".
        for (std::size_t skipped = 0;
             skipped <= 2 && skipped <= word.find_first_not_of("isdcz") && skipped < word.size(); ++skipped) {
            for (const PlasmaKernel& kernel : kPlasmaKernels) {
                if (kernel.name == std::string_view(word).substr(skipped)) return &kernel;
            }
        }
        word.clear();
    }
    return nullptr;
}

}  // namespace taskscope
