// One process's view of a pool. It is mapped in segments, each as large as all before it, as far as the backlog has
// ever reached. So a pool takes next to no address space, and mlockall finds little to pin.
#pragma once

#include <sys/mman.h>
#include <bit>
#include <cerrno>

#include "inproc/wire/pool.hpp"

namespace taskscope::wire {

class PoolMapping {
public:
    // `fd` is a file of pool_bytes(chunk_count), and is not needed afterwards; or -1, for a pool of this process alone.
    bool map(int fd, std::size_t chunk_count) {
        shared_ = fd >= 0;
        chunk_count_ = chunk_count;
        void* first = mmap(nullptr, bytes_of(0), PROT_READ | PROT_WRITE,
                           shared_ ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, fd, 0);
        if (first == MAP_FAILED) return false;
        madvise(first, bytes_of(0), MADV_DONTDUMP);
        segments_[0] = static_cast<char*>(first);
        return true;
    }

    void unmap() {
        for (std::size_t segment = 0; segment < kSegments; ++segment) {
            if (char* begin = segments_[segment].exchange(nullptr)) munmap(begin, bytes_of(segment));
        }
    }

    // For the child of a fork: what a thread still writes through an old pointer goes nowhere.
    void disown() {
        for (std::size_t segment = 0; segment < kSegments; ++segment) {
            if (char* begin = segments_[segment].exchange(nullptr))
                static_cast<void>(mmap(begin, bytes_of(segment), PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0));
        }
    }

    PoolHeader& header() const { return *reinterpret_cast<PoolHeader*>(segments_[0].load()); }
    std::size_t chunk_count() const { return chunk_count_; }

    // Null if it cannot be mapped.
    Chunk* chunk(std::size_t index) {
        const std::size_t slot = index + 1;
        const auto segment = static_cast<std::size_t>(std::bit_width(slot / kFirstSlots));
        char* begin = segment_at(segment);
        return begin != nullptr
                   ? reinterpret_cast<Chunk*>(begin) + (segment > 0 ? slot - bytes_of(segment) / kChunkBytes : slot)
                   : nullptr;
    }

private:
    static constexpr std::size_t kFirstSlots = 8;
    static constexpr std::size_t kSegments = std::bit_width(kMaxChunks / kFirstSlots) + 1;

    static std::size_t bytes_of(std::size_t segment) {
        return kFirstSlots * kChunkBytes << (segment > 0 ? segment - 1 : 0);
    }

    char* segment_at(std::size_t segment) {
        char* known = segments_[segment].load(std::memory_order_acquire);
        if (known != nullptr || segment == 0) return known;
        const int saved_errno = errno;
        char* fresh = shared_ ? map_what_follows(segment_at(segment - 1), segment) : map_private(segment);
        if (fresh != nullptr && !segments_[segment].compare_exchange_strong(known, fresh))
            munmap(fresh, bytes_of(segment));
        errno = saved_errno;
        return segments_[segment].load();
    }

    static char* map_private(std::size_t segment) {
        void* memory = mmap(nullptr, bytes_of(segment), PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        return memory != MAP_FAILED ? static_cast<char*>(memory) : nullptr;
    }

    // With an old size of 0, mremap maps the same file anew from that page on, and needs no descriptor.
    static char* map_what_follows(char* before, std::size_t segment) {
        if (before == nullptr) return nullptr;
        const auto page_bytes = static_cast<std::size_t>(getpagesize());
        char* last_page = before + bytes_of(segment - 1) - page_bytes;
        munlock(last_page, page_bytes);
        void* memory = mremap(last_page, 0, page_bytes + bytes_of(segment), MREMAP_MAYMOVE);
        if (memory == MAP_FAILED) return nullptr;
        munmap(memory, page_bytes);
        return static_cast<char*>(memory) + page_bytes;
    }

    std::atomic<char*> segments_[kSegments] = {};
    std::size_t chunk_count_ = 0;
    bool shared_ = false;
};

}  // namespace taskscope::wire
