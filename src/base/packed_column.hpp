// Columns of times or ids that are kept packed (base/packed_numbers.hpp).
#pragma once

#include <array>

#include "base/packed_numbers.hpp"

namespace taskscope {

// Written once, in order. `T` is an id, or a 64-bit number. Numbers that are amounts may be changed afterwards.
template <typename IdType, typename T, bool kAmounts = false>
class PackedColumn {
public:
    class Writer;
    struct Iterator {
        const PackedColumn* column;
        IdType id;

        T operator*() const { return (*column)[id]; }
        void operator++() { ++id.value; }
        bool operator==(const Iterator&) const = default;
    };

    PackedColumn() = default;
    template <typename ValueOf>
    PackedColumn(std::size_t count, ValueOf value_of) {
        numbers_.reserve(count);
        Block block;
        for (std::size_t first = 0; first < count; first += block.size()) {
            const std::size_t filled = std::min(block.size(), count - first);
            for (std::size_t i = 0; i < filled; ++i) block[i] = raw(value_of(IdType(first + i)));
            append(block, filled);
        }
    }

    [[gnu::always_inline]] T operator[](IdType id) const {
        if constexpr (kAmounts) {
            return numbers_.amount(id.value);
        } else if constexpr (std::is_integral_v<T>) {
            return numbers_.number(id.value);
        } else {
            return T(numbers_.id(id.value));
        }
    }
    void set(IdType id, T value) {
        static_assert(kAmounts);
        numbers_.set_amount(id.value, value);
    }
    void prefetch(IdType id) const { numbers_.prefetch(id.value); }

    Iterator begin() const { return {this, IdType(0)}; }
    Iterator end() const { return {this, IdType(size())}; }
    std::size_t size() const { return numbers_.size(); }
    bool empty() const { return !numbers_.allocated(); }
    IdRange<IdType> ids() const { return {IdType(0), IdType(size())}; }
    std::size_t bytes() const { return numbers_.bytes(); }

private:
    using Raw = std::conditional_t<std::is_integral_v<T>, std::int64_t, std::uint32_t>;
    using Block = std::array<Raw, PackedNumbers::kBlockSize>;

    static Raw raw(T value) {
        if constexpr (std::is_integral_v<T>) {
            return value;
        } else {
            return value.value;
        }
    }
    void append(const Block& block, std::size_t filled) {
        if constexpr (kAmounts) {
            numbers_.append_amounts({block.data(), filled});
        } else if constexpr (std::is_integral_v<T>) {
            numbers_.append_numbers({block.data(), filled});
        } else {
            numbers_.append_ids({block.data(), filled});
        }
    }

    PackedNumbers numbers_;
};

template <typename IdType, typename T, bool kAmounts>
class PackedColumn<IdType, T, kAmounts>::Writer {
public:
    void add(T value) {
        block_[filled_++] = raw(value);
        if (filled_ < block_.size()) return;
        column_.append(block_, filled_);
        filled_ = 0;
    }

    PackedColumn finish() {
        if (filled_ > 0) column_.append(block_, filled_);
        return std::move(column_);
    }

private:
    PackedColumn column_;
    Block block_{};
    std::size_t filled_ = 0;
};

// A column that is written in any order, and packed once it is complete.
template <typename IdType, typename T>
class PackableColumn {
public:
    [[gnu::always_inline]] T operator[](IdType id) const {
        if (packed_.empty()) [[unlikely]]
            return plain_[id];
        return packed_[id];
    }
    std::size_t size() const { return plain_.size() + packed_.size(); }
    std::size_t bytes() const { return plain_.size() * sizeof(T) + packed_.bytes(); }

    // To write to. It must not be packed.
    Column<IdType, T>& plain() { return plain_; }

    // A small column stays as it is: it is read faster, and its size does not matter.
    void pack() {
        constexpr std::size_t kFewestRows = 250'000;
        if (plain_.size() < kFewestRows) return;
        packed_ = {plain_.size(), [&](IdType id) { return plain_[id]; }};
        plain_ = Column<IdType, T>();
    }
    void unpack() {
        plain_.reserve(size());
        for (const T value : packed_) plain_.push_back(value);
        packed_ = {};
    }

private:
    Column<IdType, T> plain_;
    PackedColumn<IdType, T> packed_;
};

}  // namespace taskscope
