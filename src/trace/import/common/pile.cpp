#include "trace/import/common/pile.hpp"

#include <sys/mman.h>
#include <cstring>
#include <new>

namespace taskscope::import {
namespace {

// The heap keeps what is freed, so anything larger has pages of its own.
constexpr std::size_t kMappedFromBytes = std::size_t{128} << 10;

void* allocate(std::size_t bytes) {
    if (bytes == 0) return nullptr;
    if (bytes < kMappedFromBytes) return ::operator new(bytes);
    void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (block == MAP_FAILED) throw std::bad_alloc();
    return block;
}

}  // namespace

void release_block(void* block, std::size_t bytes) noexcept {
    if (bytes < kMappedFromBytes) return ::operator delete(block);
    munmap(block, bytes);
}

void* resize_block(void* block, std::size_t bytes, std::size_t new_bytes) {
    if (std::min(bytes, new_bytes) >= kMappedFromBytes) {
        void* moved = mremap(block, bytes, new_bytes, MREMAP_MAYMOVE);
        if (moved == MAP_FAILED) throw std::bad_alloc();
        return moved;
    }
    void* copy = allocate(new_bytes);
    if (block != nullptr && copy != nullptr) std::memcpy(copy, block, std::min(bytes, new_bytes));
    release_block(block, bytes);
    return copy;
}

}  // namespace taskscope::import
