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
};

}  // namespace taskscope
