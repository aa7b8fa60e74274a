#include "base/offsets.hpp"

namespace taskscope {

Offsets::Offsets(std::span<const std::uint32_t> bounds) : size_(bounds.size() - 1) {
    blocks_.reserve((size_ + kGroups - 1) / kGroups);
    for (std::size_t first = 0; first < size_; first += kGroups) {
        const std::span<const std::uint32_t> own = bounds.subspan(first, std::min(kGroups, size_ - first) + 1);
        Block& block = blocks_.emplace_back();
        block.wide = own.back() - own.front() > UINT8_MAX;
        block.base = block.wide ? static_cast<std::uint32_t>(wide_.size()) : own.front();
        if (block.wide) {
            wide_.insert(wide_.end(), own.begin(), own.end());
        } else {
            std::transform(own.begin(), own.end(), block.steps.begin(), [base = block.base](std::uint32_t bound) {
                return static_cast<std::uint8_t>(bound - base);
            });
        }
    }
}

}  // namespace taskscope
