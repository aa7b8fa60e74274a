// A stack for one thread that grows without malloc. If it cannot grow, it still counts, so pops stay paired.
#pragma once

#include <sys/mman.h>
#include <algorithm>
#include <cerrno>
#include <span>

namespace taskscope::recorder {

template <typename T>
class MappedStack {
public:
    bool empty() const { return size_ == 0; }
    std::span<const T> all() const { return {items_, std::min(size_, capacity_)}; }
    const T* top() const { return size_ != 0 && size_ <= capacity_ ? &items_[size_ - 1] : nullptr; }

    void push(const T& item) {
        if (size_ == capacity_) grow();
        if (size_ < capacity_) items_[size_] = item;
        ++size_;
    }

    T pop() {
        const T item = top() != nullptr ? *top() : T{};
        size_ -= size_ != 0 ? 1 : 0;
        return item;
    }

    void release() {
        if (items_ != nullptr) munmap(items_, capacity_ * sizeof(T));
        *this = {};
    }

private:
    void grow() {
        const int saved_errno = errno;
        const std::size_t capacity = std::max<std::size_t>(2 * capacity_, 4096 / sizeof(T));
        void* memory = mmap(nullptr, capacity * sizeof(T), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory != MAP_FAILED) {
            std::copy_n(items_, capacity_, static_cast<T*>(memory));
            if (items_ != nullptr) munmap(items_, capacity_ * sizeof(T));
            items_ = static_cast<T*>(memory);
            capacity_ = capacity;
        }
        errno = saved_errno;
    }

    T* items_ = nullptr;
    std::size_t size_ = 0;
    std::size_t capacity_ = 0;
};

}  // namespace taskscope::recorder
