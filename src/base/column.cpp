#include "base/column.hpp"

#include <sys/mman.h>
#include <map>
#include <mutex>
#include <new>

#include "base/pages.hpp"

namespace taskscope {
namespace {

constexpr std::size_t kHugePageBytes = std::size_t{2} << 20;
// Blocks are cut from huge pages in multiples of this; smaller ones come from the heap.
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t kGrainBytes = std::size_t{1} << 40;  // it watches the heap only
#else
constexpr std::size_t kGrainBytes = std::size_t{64} << 10;
#endif

std::size_t rounded_up(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }

// The kernel clears every page that it hands out, which costs more than most passes over one. So released blocks are
// kept for the next stage of the analysis, up to a limit.
class SpareBlocks {
public:
    void* take(std::size_t size) {
        const std::lock_guard lock(mutex_);
        const auto fitting = blocks_.lower_bound(size);
        if (fitting == blocks_.end()) return nullptr;
        const auto [block_size, block] = *fitting;
        blocks_.erase(fitting);
        if (block_size > size) blocks_.emplace(block_size - size, block + size);
        total_ -= size;
        return block;
    }

    // Blocks that were too small to use make way for a new one, so that keeping them does not raise the peak.
    void give_up(std::size_t size) {
        const std::lock_guard lock(mutex_);
        while (size > 0 && total_ > kAlwaysKeptBytes && blocks_.rbegin()->first >= kHugePageBytes) {
            const auto largest = blocks_.extract(std::prev(blocks_.end()));
            munmap(largest.mapped(), largest.key());
            total_ -= largest.key();
            size -= std::min(size, largest.key());
        }
    }

    bool keep(char* block, std::size_t size) {
        const std::lock_guard lock(mutex_);
        if (total_ + size > kLimitBytes) return false;
        blocks_.emplace(size, block);
        total_ += size;
        return true;
    }

private:
    static constexpr std::size_t kAlwaysKeptBytes = std::size_t{16} << 20;
    static constexpr std::size_t kLimitBytes = std::size_t{512} << 20;

    std::mutex mutex_;
    std::multimap<std::size_t, char*> blocks_;
    std::size_t total_ = 0;
};

SpareBlocks& spare_blocks() {
    static SpareBlocks blocks;
    return blocks;
}

// A vector fills from its start, and often leaves most of its room untouched.
std::size_t touched_bytes(char* block, std::size_t size) {
    std::size_t touched = 1;
    for (std::size_t untouched = size / kHugePageBytes + 1; touched + 1 < untouched;) {
        const std::size_t middle = (touched + untouched) / 2;
        unsigned char resident = 1;
        mincore(block + middle * kHugePageBytes - kGrainBytes, 1, &resident);
        ((resident & 1) != 0 ? touched : untouched) = middle;
    }
    return std::min(size, (touched + 1) * kHugePageBytes);
}

}  // namespace

void* allocate_pages(std::size_t bytes) {
    if (bytes < kGrainBytes) return ::operator new(bytes);
    const std::size_t block_size = rounded_up(bytes, kGrainBytes);
    if (void* spare = spare_blocks().take(block_size)) return spare;
    const std::size_t size = rounded_up(bytes, kHugePageBytes);
    spare_blocks().give_up(size);
    // Reserved but untouched room is free, and must not count against the kernel's overcommit guess.
    void* mapping = mmap(nullptr, size + kHugePageBytes, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) throw std::bad_alloc();
    const std::size_t head = -reinterpret_cast<std::uintptr_t>(mapping) % kHugePageBytes;
    char* aligned = static_cast<char*>(mapping) + head;
    if (head != 0) munmap(mapping, head);
    munmap(aligned + size, kHugePageBytes - head);
    madvise(aligned, size, MADV_HUGEPAGE);
    if (size > block_size) release_pages(aligned + block_size, size - block_size);
    return aligned;
}

void set_pages_aside(std::size_t bytes) {
    if (bytes < std::max(kGrainBytes, kHugePageBytes)) return;
    const std::size_t size = rounded_up(bytes, kHugePageBytes);
    char* const block = static_cast<char*>(allocate_pages(size));
    if (!spare_blocks().keep(block, size)) munmap(block, size);
}

void release_pages(void* memory, std::size_t bytes) noexcept {
    if (bytes < kGrainBytes) return ::operator delete(memory);
    char* const block = static_cast<char*>(memory);
    const std::size_t size = rounded_up(bytes, kGrainBytes);
    std::size_t kept = touched_bytes(block, size);
    if (!spare_blocks().keep(block, kept)) kept = 0;
    if (kept < size) munmap(block + kept, size - kept);
}

}  // namespace taskscope
