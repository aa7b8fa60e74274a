// Row numbers that cannot be mixed up between tables.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

namespace taskscope {

template <typename Tag>
struct Id {
    static constexpr std::uint32_t kNone = 0xFFFFFFFF;

    std::uint32_t value = kNone;

    constexpr Id() = default;
    constexpr explicit Id(std::size_t index) : value(static_cast<std::uint32_t>(index)) {}

    constexpr Id(const Id&) = default;
    // Packed columns give their ids by value, and assigning to one of those must not compile.
    constexpr Id& operator=(const Id&) & = default;
    ~Id() = default;

    constexpr explicit operator bool() const { return value != kNone; }
    constexpr Id operator+(std::size_t steps) const { return Id(value + steps); }
    constexpr Id operator-(std::size_t steps) const { return Id(value - steps); }
    constexpr auto operator<=>(const Id&) const = default;
};

// The half-open range [first, last) of ids.
template <typename IdType>
struct IdRange {
    struct Iterator {
        IdType id;

        IdType operator*() const { return id; }
        void operator++() { ++id.value; }
        bool operator==(const Iterator&) const = default;
    };

    IdType first{0};
    IdType last{0};

    Iterator begin() const { return {first}; }
    Iterator end() const { return {last}; }
    std::size_t size() const { return last.value - first.value; }
    bool empty() const { return first == last; }
    bool contains(IdType id) const { return first <= id && id < last; }

    // The first for which `before` is false, or `last`. It must be true for all before that one, and none after.
    template <typename Before>
    IdType partition_point(Before before) const {
        IdRange open = *this;
        while (!open.empty()) {
            const IdType middle = open.first + open.size() / 2;
            open = before(middle) ? IdRange{middle + 1, open.last} : IdRange{open.first, middle};
        }
        return open.first;
    }
};

}  // namespace taskscope
