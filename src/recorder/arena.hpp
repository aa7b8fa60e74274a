// Memory that lives as long as the process. It bypasses malloc, which the host may have replaced or be inside of.
#pragma once

#include <sys/mman.h>
#include <cstddef>

namespace taskscope::recorder {

class Arena {
public:
    // Zeroed and aligned to 8, or null. The caller serialises.
    void* allocate(std::size_t bytes) {
        bytes = (bytes + 7) / 8 * 8;
        if (bytes > left_) {
            void* block = mmap(nullptr, kBlockBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            if (block == MAP_FAILED) return nullptr;
            next_ = static_cast<char*>(block);
            left_ = kBlockBytes;
        }
        void* result = next_;
        next_ += bytes;
        left_ -= bytes;
        return result;
    }

private:
    static constexpr std::size_t kBlockBytes = std::size_t{256} << 10;

    char* next_ = nullptr;
    std::size_t left_ = 0;
};

}  // namespace taskscope::recorder
