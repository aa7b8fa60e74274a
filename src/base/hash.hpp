#pragma once

#include <cstddef>
#include <cstdint>

namespace taskscope {

// For open-addressed tables keyed by addresses, whose low bits are all alike.
struct MixedHash {
    std::size_t operator()(std::uint64_t key) const {
        key *= 0x9E3779B97F4A7C15;
        return key ^ key >> 32;
    }
};

}  // namespace taskscope
