#include "base/packed_numbers.hpp"

namespace taskscope {

PackedNumbers::PackedNumbers(const PackedNumbers& other) : blocks_(other.blocks_), size_(other.size_) {
    for (Block& block : blocks_) {
        const std::size_t bytes = kBlockSize * block.width;
        block.data = static_cast<std::byte*>(std::memcpy(slabs_.take(bytes), block.data, bytes));
    }
}

PackedNumbers::Block PackedNumbers::new_block(std::uint64_t base, std::uint64_t largest_field) {
    const std::uint64_t width = (std::bit_width(largest_field) + 7) / 8;
    return {slabs_.take(kBlockSize * width), base, width == 0 ? 0 : UINT64_MAX >> (64 - 8 * width), width};
}

template <typename FieldOf>
void PackedNumbers::append(Block block, std::size_t count, FieldOf field_of) {
    blocks_.push_back(block);
    size_ += count;
    const auto write = [&](auto narrow) {
        for (std::size_t i = 0; i < count; ++i) {
            narrow = static_cast<decltype(narrow)>(field_of(i));
            std::memcpy(block.data + i * sizeof narrow, &narrow, sizeof narrow);
        }
    };
    if (block.width == 0) return;
    if (block.width == 1) return write(std::uint8_t{});
    if (block.width == 2) return write(std::uint16_t{});
    // Each field overwrites the zeros that follow the one before.
    for (std::size_t i = 0; i < count; ++i) {
        const std::uint64_t field = field_of(i);
        std::memcpy(block.data + i * block.width, &field, sizeof field);
    }
}

void PackedNumbers::append_numbers(std::span<const std::int64_t> values) {
    std::int64_t least = INT64_MAX;
    std::int64_t most = INT64_MIN;
    for (const std::int64_t value : values) {
        least = std::min(least, value);
        most = std::max(most, value);
    }
    const auto base = static_cast<std::uint64_t>(least);
    append(new_block(base, static_cast<std::uint64_t>(most) - base), values.size(),
           [=](std::size_t i) { return static_cast<std::uint64_t>(values[i]) - base; });
}

void PackedNumbers::append_ids(std::span<const std::uint32_t> values) {
    std::uint32_t least = kNone;
    std::uint32_t after_most = 0;
    for (const std::uint32_t value : values) {
        least = std::min(least, value);
        after_most = std::max(after_most, value + 1);  // 0 for none
    }
    // A field of 0 stands for none.
    const std::uint32_t base = least - 1;
    append(new_block(base, after_most == 0 ? 0 : after_most - least), values.size(),
           [=](std::size_t i) { return values[i] == kNone ? 0 : values[i] - base; });
}

void PackedNumbers::append_amounts(std::span<const std::int64_t> values) {
    std::int64_t any = 0;
    for (const std::int64_t value : values) any |= value;
    append(new_block(0, static_cast<std::uint64_t>(any)), values.size(),
           [=](std::size_t i) { return static_cast<std::uint64_t>(values[i]); });
}

void PackedNumbers::widen(Block& block, std::uint64_t value) {
    const Block wider = new_block(0, value);
    std::memset(wider.data, 0, kBlockSize * wider.width);
    for (std::size_t i = 0; block.width > 0 && i < kBlockSize; ++i)
        std::memcpy(wider.place(i), block.place(i), block.width);
    block = wider;
}

}  // namespace taskscope
