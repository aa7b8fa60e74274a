// Memory that lives as long as the process. It bypasses malloc, which the host may have replaced or be inside of.
#pragma once

#include <sys/mman.h>
#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstring>

namespace taskscope::recorder {

// Pages that stay untouched cost nothing. Null on failure.
inline void* map_zeros(std::size_t bytes) {
    const int saved_errno = errno;
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    errno = saved_errno;
    return memory != MAP_FAILED ? memory : nullptr;
}

class Arena {
public:
    // Zeroed and aligned to 8, or null. The caller serialises.
    void* allocate(std::size_t bytes) {
        bytes = (bytes + 7) / 8 * 8;
        if (bytes > kBlockBytes) return map_zeros(bytes);
        if (bytes > left_) {
            void* block = map_zeros(kBlockBytes);
            if (block == nullptr) return nullptr;
            next_ = static_cast<char*>(block);
            left_ = kBlockBytes;
        }
        void* result = next_;
        next_ += bytes;
        left_ -= bytes;
        return result;
    }

    char* copy(const char* text) {
        void* place = allocate(std::strlen(text) + 1);
        return place != nullptr ? static_cast<char*>(std::memcpy(place, text, std::strlen(text) + 1)) : nullptr;
    }

private:
    static constexpr std::size_t kBlockBytes = std::size_t{64} << 10;

    char* next_ = nullptr;
    std::size_t left_ = 0;
};

// A large table of zeros that takes no address space until it is first used.
template <typename T, std::size_t Count>
class SparseArray {
public:
    // Null on failure.
    T* get() {
        T* items = items_.load(std::memory_order_acquire);
        return items != nullptr ? items : create();
    }

private:
    __attribute__((noinline)) T* create() {
        T* existing = nullptr;
        T* items = static_cast<T*>(map_zeros(Count * sizeof(T)));
        if (items == nullptr || items_.compare_exchange_strong(existing, items)) return items;
        munmap(items, Count * sizeof(T));
        return existing;
    }

    std::atomic<T*> items_{nullptr};
};

}  // namespace taskscope::recorder
