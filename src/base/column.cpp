#include "base/column.hpp"

#include <sys/mman.h>
#include <new>

namespace taskscope {
namespace {

constexpr std::size_t kHugePageBytes = std::size_t{2} << 20;
constexpr std::size_t kMapThresholdBytes = kHugePageBytes / 2;

std::size_t whole_pages(std::size_t bytes) { return (bytes + kHugePageBytes - 1) / kHugePageBytes * kHugePageBytes; }

}  // namespace

void* allocate_pages(std::size_t bytes) {
    if (bytes < kMapThresholdBytes) return ::operator new(bytes);
    const std::size_t size = whole_pages(bytes);
    // Reserved but untouched room is free, and must not count against the kernel's overcommit guess.
    void* mapping = mmap(nullptr, size + kHugePageBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) throw std::bad_alloc();
    const std::size_t head = -reinterpret_cast<std::uintptr_t>(mapping) % kHugePageBytes;
    char* aligned = static_cast<char*>(mapping) + head;
    if (head != 0) munmap(mapping, head);
    munmap(aligned + size, kHugePageBytes - head);
    madvise(aligned, size, MADV_HUGEPAGE);
    return aligned;
}

void release_pages(void* memory, std::size_t bytes) noexcept {
    if (bytes < kMapThresholdBytes) {
        ::operator delete(memory);
    } else {
        munmap(memory, whole_pages(bytes));
    }
}

}  // namespace taskscope
