#pragma once

#include <bit>
#include <numeric>
#include <span>

#include "base/column.hpp"

namespace taskscope {

// Sorts stably by `key_of`, which is at most `largest_key`, in linear time: on thousands of rows, several times as fast
// as comparing. `spare` must be as long as `rows`. The result lies in one of the two.
template <typename Row, typename KeyOf>
std::span<Row> radix_sorted(std::span<Row> rows, std::span<Row> spare, std::uint64_t largest_key, KeyOf key_of) {
    constexpr unsigned kMaxDigitBits = 11;
    const auto bits = static_cast<unsigned>(std::bit_width(largest_key));
    const unsigned passes = (bits + kMaxDigitBits - 1) / kMaxDigitBits;
    if (passes == 0) return rows;
    const unsigned digit_bits = (bits + passes - 1) / passes;
    const std::size_t mask = (std::size_t{1} << digit_bits) - 1;
    std::vector<std::size_t> places(mask + 1);
    std::vector<std::size_t> counts(mask + 1);  // of the coming pass's digits
    for (const Row& row : rows) ++counts[key_of(row) & mask];
    for (unsigned shift = 0; shift < bits; shift += digit_bits) {
        std::exclusive_scan(counts.begin(), counts.end(), places.begin(), std::size_t{0});
        counts.assign(mask + 1, 0);
        const bool last = shift + digit_bits >= bits;
        for (const Row& row : rows) {
            const std::uint64_t rest = key_of(row) >> shift;
            spare[places[rest & mask]++] = row;
            if (!last) ++counts[rest >> digit_bits & mask];
        }
        std::swap(rows, spare);
    }
    return rows;
}

}  // namespace taskscope
