// Numbers in blocks, each in as few bytes as tell it from the others of its block. Neighbouring rows of a trace have
// times and ids that lie close together, so they take about a quarter of the room, and any one is still read directly.
#pragma once

#include <bit>
#include <cstring>
#include <span>

#include "base/slabs.hpp"

namespace taskscope {

class PackedNumbers {
public:
    static constexpr std::size_t kBlockSize = 128;
    static constexpr std::uint32_t kNone = Id<PackedNumbers>::kNone;

    PackedNumbers() = default;
    PackedNumbers(const PackedNumbers& other);
    PackedNumbers(PackedNumbers&&) = default;
    PackedNumbers& operator=(const PackedNumbers& other) { return *this = PackedNumbers(other); }
    PackedNumbers& operator=(PackedNumbers&&) = default;
    ~PackedNumbers() = default;

    // Each adds one block; only the last may be short. They store the distance from the block's least value, the same
    // for ids of which some are kNone, and values as they are, which may then be lowered in place.
    void append_numbers(std::span<const std::int64_t> values);
    void append_ids(std::span<const std::uint32_t> values);
    void append_amounts(std::span<const std::int64_t> values);

    std::int64_t number(std::size_t index) const {
        const Block& block = blocks_[index / kBlockSize];
        return static_cast<std::int64_t>(block.base + block.field(index));
    }
    std::int64_t amount(std::size_t index) const {
        return static_cast<std::int64_t>(blocks_[index / kBlockSize].field(index));
    }
    std::uint32_t id(std::size_t index) const {
        const Block& block = blocks_[index / kBlockSize];
        const std::uint64_t field = block.field(index);
        return field == 0 ? kNone : static_cast<std::uint32_t>(block.base + field);
    }
    void set_amount(std::size_t index, std::int64_t value) {
        Block& block = blocks_[index / kBlockSize];
        if (static_cast<std::uint64_t>(value) > block.mask) widen(block, static_cast<std::uint64_t>(value));
        block.store(index, static_cast<std::uint64_t>(value));
    }
    void prefetch(std::size_t index) const { __builtin_prefetch(blocks_[index / kBlockSize].place(index)); }

    bool allocated() const { return blocks_.data() != nullptr; }
    void reserve(std::size_t count) { blocks_.reserve((count + kBlockSize - 1) / kBlockSize); }
    std::size_t size() const { return size_; }
    std::size_t bytes() const { return blocks_.size() * sizeof(Block) + slabs_.bytes(); }

private:
    static_assert(std::endian::native == std::endian::little);

    struct Block {
        std::byte* data;
        std::uint64_t base;
        std::uint64_t mask;
        std::uint64_t width;  // in bytes

        std::byte* place(std::size_t index) const { return data + index % kBlockSize * width; }
        std::uint64_t field(std::size_t index) const {
            std::uint64_t bytes = 0;
            std::memcpy(&bytes, place(index), sizeof bytes);
            return bytes & mask;
        }
        void store(std::size_t index, std::uint64_t value) const {
            // Writing all 8 bytes back would stall the read of the next field.
            std::byte* const first = place(index);
            if (width % 2 == 1) first[width - 1] = static_cast<std::byte>(value >> 8 * (width - 1));
            for (std::size_t done = 0; done + 2 <= width; done += 2, value >>= 16) std::memcpy(first + done, &value, 2);
        }
    };

    Block new_block(std::uint64_t base, std::uint64_t largest_field);
    template <typename FieldOf>
    void append(Block block, std::size_t count, FieldOf field_of);
    void widen(Block& block, std::uint64_t value);

    BigVector<Block> blocks_;
    Slabs slabs_;
    std::size_t size_ = 0;
};

}  // namespace taskscope
