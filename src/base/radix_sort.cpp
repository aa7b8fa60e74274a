#include "base/radix_sort.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace taskscope {

void radix_sort(BigVector<std::uint64_t>& keys, unsigned ignored_bits) {
    constexpr unsigned kMaxDigitBits = 12;
    if (keys.size() < (1U << kMaxDigitBits)) return std::sort(keys.begin(), keys.end());
    if (std::is_sorted(keys.begin(), keys.end())) return;
    std::uint64_t differing = 0;
    for (const std::uint64_t key : keys) differing |= key ^ keys.front();
    const auto bits = static_cast<unsigned>(std::bit_width(differing >> ignored_bits));
    const unsigned passes = (bits + kMaxDigitBits - 1) / kMaxDigitBits;
    if (passes == 0) return;
    const unsigned digit_bits = (bits + passes - 1) / passes;
    const std::size_t mask = (std::size_t{1} << digit_bits) - 1;
    BigVector<std::uint64_t> sorted(keys.size());
    std::vector<std::size_t> places(mask + 1);
    std::vector<std::size_t> counts(mask + 1);  // of the coming pass's digits
    for (const std::uint64_t key : keys) ++counts[key >> ignored_bits & mask];
    for (unsigned shift = ignored_bits; shift < ignored_bits + bits; shift += digit_bits) {
        std::exclusive_scan(counts.begin(), counts.end(), places.begin(), std::size_t{0});
        counts.assign(mask + 1, 0);
        const bool last = shift + digit_bits >= ignored_bits + bits;
        for (const std::uint64_t key : keys) {
            sorted[places[key >> shift & mask]++] = key;
            if (!last) ++counts[key >> shift >> digit_bits & mask];
        }
        keys.swap(sorted);
    }
}

}  // namespace taskscope
