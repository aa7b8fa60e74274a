#pragma once

#include "base/column.hpp"

namespace taskscope {

// Sorts by all but the lowest `ignored_bits`, in linear time: on thousands of keys, several times as fast as comparing.
void radix_sort(BigVector<std::uint64_t>& keys, unsigned ignored_bits);

}  // namespace taskscope
