// Large arrays. Page faults dominate the time to load a trace, so these ask for huge pages.
#pragma once

#include <algorithm>
#include <vector>

#include "base/id.hpp"

namespace taskscope {

void* allocate_pages(std::size_t bytes);
void release_pages(void* memory, std::size_t bytes) noexcept;

template <typename T>
struct PageAllocator {
    using value_type = T;

    PageAllocator() = default;
    template <typename U>
    PageAllocator(const PageAllocator<U>& /*other*/) {}  // NOLINT(google-explicit-constructor): containers rebind it

    // NOLINTBEGIN(bugprone-sizeof-expression): T may be a pointer
    T* allocate(std::size_t count) { return static_cast<T*>(allocate_pages(count * sizeof(T))); }
    void deallocate(T* memory, std::size_t count) noexcept { release_pages(memory, count * sizeof(T)); }
    // NOLINTEND(bugprone-sizeof-expression)
    bool operator==(const PageAllocator&) const = default;
};

template <typename T>
using BigVector = std::vector<T, PageAllocator<T>>;

// One field of a table, indexed only by that table's ids.
template <typename IdType, typename T>
class Column : private BigVector<T> {
    using Base = BigVector<T>;

public:
    using Base::assign;
    using Base::back;
    using Base::Base;
    using Base::begin;
    using Base::capacity;
    using Base::data;
    using Base::empty;
    using Base::end;
    using Base::insert;
    using Base::push_back;
    using Base::reserve;
    using Base::size;
    using typename Base::value_type;

    T& operator[](IdType id) { return Base::operator[](id.value); }
    const T& operator[](IdType id) const { return Base::operator[](id.value); }
    IdRange<IdType> ids() const { return {IdType(0), IdType(size())}; }

    void resize(std::size_t count) { Base::resize(count); }
    // GCC 12 compiles the vector's own to a loop that stalls at each id.
    void resize(std::size_t count, T value) {
        const std::size_t kept = std::min(size(), count);
        Base::resize(count);
        std::fill(data() + kept, data() + count, value);
    }

    IdType add(T value) {
        push_back(std::move(value));
        return IdType(size() - 1);
    }
};

}  // namespace taskscope
