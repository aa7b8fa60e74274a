// A list whose final length is unknown. Unlike a vector, it never holds two copies of itself: a large one grows and
// shrinks by moving its pages.
#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace taskscope::import {

void* resize_block(void* block, std::size_t bytes, std::size_t new_bytes);
void release_block(void* block, std::size_t bytes) noexcept;

template <typename T>
class Pile {
    static_assert(std::is_trivially_copyable_v<T>);

public:
    Pile() = default;
    Pile(Pile&& other) noexcept { *this = std::move(other); }
    Pile& operator=(Pile&& other) noexcept {
        std::swap(items_, other.items_);
        std::swap(size_, other.size_);
        std::swap(capacity_, other.capacity_);
        return *this;
    }
    Pile(const Pile&) = delete;
    Pile& operator=(const Pile&) = delete;
    ~Pile() { release_block(items_, capacity_ * sizeof(T)); }

    T& push_back(T item) {
        if (size_ == capacity_) set_capacity(std::max<std::size_t>(4, 2 * size_));
        return items_[size_++] = item;
    }

    void truncate(std::size_t size) { size_ = std::min(size_, size); }

    template <typename Predicate>
    void erase_if(Predicate unwanted) {
        size_ = static_cast<std::size_t>(std::remove_if(begin(), end(), unwanted) - begin());
    }

    // Visits the items in order, and gives their memory back along the way.
    template <typename Visit>
    void consume(Visit visit) {
        constexpr std::size_t kStep = (std::size_t{1} << 20) / sizeof(T);
        std::reverse(begin(), end());
        while (size_ > 0) {
            visit(items_[--size_]);
            if (size_ % kStep == 0 && size_ > 0) set_capacity(size_);
        }
        *this = Pile();
    }

    std::size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }
    T* begin() const { return items_; }
    T* end() const { return items_ + size_; }
    T& back() const { return items_[size_ - 1]; }
    T& operator[](std::size_t index) const {
        assert(index < size_);
        return items_[index];
    }

private:
    void set_capacity(std::size_t capacity) {
        items_ = static_cast<T*>(resize_block(items_, capacity_ * sizeof(T), capacity * sizeof(T)));
        capacity_ = capacity;
    }

    T* items_ = nullptr;
    std::size_t size_ = 0;
    std::size_t capacity_ = 0;
};

// Stable. Most lists in a trace are in order already.
template <typename Items, typename Key>
void sort_by(Items& items, Key key) {
    const auto before = [&](const auto& a, const auto& b) { return key(a) < key(b); };
    if (!std::is_sorted(items.begin(), items.end(), before)) std::stable_sort(items.begin(), items.end(), before);
}

}  // namespace taskscope::import
