#include "base/column.hpp"

#include <sys/mman.h>
#include <new>

namespace taskscope {
namespace {

// The heap would keep such blocks when they are freed.
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t kMappedFromBytes = SIZE_MAX;  // it watches the heap only
#else
constexpr std::size_t kMappedFromBytes = std::size_t{128} << 10;
#endif

}  // namespace

void* allocate_pages(std::size_t bytes) {
    if (bytes < kMappedFromBytes) return ::operator new(bytes);
    // Reserved but untouched room is free, and must not count against the kernel's overcommit guess.
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    madvise(pages, bytes, MADV_HUGEPAGE);
    return pages;
}

void release_pages(void* memory, std::size_t bytes) noexcept {
    if (bytes < kMappedFromBytes) return ::operator delete(memory);
    munmap(memory, bytes);
}

}  // namespace taskscope
