#include "base/column.hpp"

#include <sys/mman.h>
#include <map>
#include <mutex>
#include <new>
#include <set>

namespace taskscope {
namespace {

using PageId = Id<struct PageTag>;

constexpr std::size_t kHugePageBytes = std::size_t{2} << 20;
// Blocks are cut from huge pages in multiples of this; smaller ones come from the heap.
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t kGrainBytes = std::size_t{1} << 40;  // it watches the heap only
#else
constexpr std::size_t kGrainBytes = std::size_t{64} << 10;
#endif

std::size_t rounded_up(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }

std::size_t bytes_to_huge_page(const char* place) { return -reinterpret_cast<std::uintptr_t>(place) % kHugePageBytes; }

void move_page(char* page, char* target) {
    if (mremap(page, kHugePageBytes, kHugePageBytes, MREMAP_MAYMOVE | MREMAP_FIXED, target) != MAP_FAILED) return;
    munmap(page, kHugePageBytes);
    // The target gets a new page when it is written, unless the attempt has left a hole there.
    if (madvise(target, kHugePageBytes, MADV_NORMAL) != 0) throw std::bad_alloc();
}

// The kernel clears every page that it hands out, which costs more than most passes over one. So released blocks are
// kept for the next stage of the analysis, and it gets a new page only when none is spare: that also keeps the peak
// low.
class SpareBlocks {
public:
    // From the smallest that fits; null if none does.
    char* take(std::size_t size) {
        const std::lock_guard lock(mutex_);
        const auto fitting = by_size_.lower_bound({size, nullptr});
        if (fitting == by_size_.end()) return nullptr;
        const auto [block_size, block] = *fitting;
        remove(block, block_size);
        add(block + size, block_size - size);
        return block;
    }

    // Moves whole pages, which copies nothing, to the start of room that is yet untouched.
    void move_into(char* target, std::size_t size) {
        const std::lock_guard lock(mutex_);
        for (auto candidate = by_size_.lower_bound({kHugePageBytes, nullptr});
             size > 0 && candidate != by_size_.end();) {
            const auto [block_size, block] = *candidate++;
            const std::size_t head = bytes_to_huge_page(block);
            const std::size_t moved = std::min(size, (block_size - head) / kHugePageBytes * kHugePageBytes);
            if (moved == 0) continue;
            remove(block, block_size);
            // One by one, since a single call cannot span mappings.
            for (char* page = block + head; page < block + head + moved; page += kHugePageBytes) {
                move_page(page, target);
                target += kHugePageBytes;
            }
            size -= moved;
            add(block, head);
            add(block + head + moved, block_size - head - moved);
        }
    }

    void keep(char* block, std::size_t size) {
        const std::lock_guard lock(mutex_);
        if (const auto after = by_place_.find(block + size); after != by_place_.end())
            size += remove(after->first, after->second);
        if (auto before = by_place_.lower_bound(block);
            before != by_place_.begin() && (--before, before->first + before->second == block)) {
            block = before->first;
            size += remove(block, before->second);
        }
        add(block, size);
    }

    void give_up_all() {
        const std::lock_guard lock(mutex_);
        for (const auto& [block, size] : by_place_) munmap(block, size);
        by_place_.clear();
        by_size_.clear();
    }

private:
    void add(char* block, std::size_t size) {
        if (size == 0) return;
        by_place_.emplace(block, size);
        by_size_.emplace(size, block);
    }
    std::size_t remove(char* block, std::size_t size) {
        by_place_.erase(block);
        by_size_.erase({size, block});
        return size;
    }

    std::mutex mutex_;
    std::map<char*, std::size_t> by_place_;
    std::set<std::pair<std::size_t, char*>> by_size_;
};

SpareBlocks& spare_blocks() {
    static SpareBlocks blocks;
    return blocks;
}

// A vector fills from its start, and often leaves most of its room untouched.
std::size_t touched_bytes(char* block, std::size_t size) {
    const std::size_t head = bytes_to_huge_page(block);
    if (size < head + kHugePageBytes) return size;
    const IdRange<PageId> pages{PageId(0), PageId(rounded_up(size - head, kHugePageBytes) / kHugePageBytes)};
    const PageId untouched = pages.partition_point([&](PageId page) {
        unsigned char resident = 1;
        mincore(block + head + page.value * kHugePageBytes, 1, &resident);
        return (resident & 1) != 0;
    });
    return std::min(size, head + untouched.value * kHugePageBytes);
}

}  // namespace

void* allocate_pages(std::size_t bytes) {
    if (bytes < kGrainBytes) return ::operator new(bytes);
    const std::size_t block_size = rounded_up(bytes, kGrainBytes);
    if (void* spare = spare_blocks().take(block_size)) return spare;
    const std::size_t size = rounded_up(bytes, kHugePageBytes);
    // Reserved but untouched room is free, and must not count against the kernel's overcommit guess.
    void* mapping = mmap(nullptr, size + kHugePageBytes, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) throw std::bad_alloc();
    const std::size_t head = bytes_to_huge_page(static_cast<char*>(mapping));
    char* aligned = static_cast<char*>(mapping) + head;
    if (head != 0) munmap(mapping, head);
    munmap(aligned + size, kHugePageBytes - head);
    madvise(aligned, size, MADV_HUGEPAGE);
    spare_blocks().move_into(aligned, size);
    if (size > block_size) spare_blocks().keep(aligned + block_size, size - block_size);
    return aligned;
}

void set_pages_aside(std::size_t bytes) {
    if (bytes < std::max(kGrainBytes, kHugePageBytes)) return;
    const std::size_t size = rounded_up(bytes, kHugePageBytes);
    spare_blocks().keep(static_cast<char*>(allocate_pages(size)), size);
}

void back_with_spare_pages(void* room, std::size_t bytes) {
    char* const place = static_cast<char*>(room);
    const std::size_t head = bytes_to_huge_page(place);
    if (bytes < std::max(kGrainBytes, head + kHugePageBytes)) return;
    spare_blocks().move_into(place + head, (bytes - head) / kHugePageBytes * kHugePageBytes);
}

void prepare_pages(void* next) {
    constexpr int kPopulateForWriting = 23;  // MADV_POPULATE_WRITE; a kernel before 5.14 just refuses it
    char* const place = static_cast<char*>(next);
    madvise(place + bytes_to_huge_page(place), 1, kPopulateForWriting);
}

void return_spare_pages() { spare_blocks().give_up_all(); }

void release_pages(void* memory, std::size_t bytes) noexcept {
    if (bytes < kGrainBytes) return ::operator delete(memory);
    char* const block = static_cast<char*>(memory);
    const std::size_t size = rounded_up(bytes, kGrainBytes);
    const std::size_t kept = touched_bytes(block, size);
    if (kept < size) munmap(block + kept, size - kept);
    if (kept > 0) spare_blocks().keep(block, kept);
}

}  // namespace taskscope
