// Where each of many groups lies in one array. Most groups are small, so this takes about a byte for each.
#pragma once

#include <array>
#include <span>

#include "base/column.hpp"

namespace taskscope {

class Offsets {
public:
    struct Range {
        std::uint32_t first;
        std::uint32_t last;
    };

    Offsets() = default;
    // Where each group starts, and then where the last one ends.
    explicit Offsets(std::span<const std::uint32_t> bounds);

    Range operator[](std::size_t group) const {
        const Block& block = blocks_[group / kGroups];
        const std::size_t place = group % kGroups;
        if (block.wide) [[unlikely]]
            return {wide_[block.base + place], wide_[block.base + place + 1]};
        return {block.base + block.steps[place], block.base + block.steps[place + 1]};
    }
    void prefetch(std::size_t group) const { __builtin_prefetch(&blocks_[group / kGroups]); }

    std::size_t size() const { return size_; }
    std::size_t bytes() const { return blocks_.size() * sizeof(Block) + wide_.size() * sizeof(std::uint32_t); }

private:
    static constexpr std::size_t kGroups = 16;

    struct Block {
        std::uint32_t base;
        std::array<std::uint8_t, kGroups + 1> steps;
        bool wide;  // its steps would not fit: `base` then says where in `wide_` its bounds are
    };

    BigVector<Block> blocks_;
    BigVector<std::uint32_t> wide_;
    std::size_t size_ = 0;
};

}  // namespace taskscope
