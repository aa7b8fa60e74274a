// Many small pieces of memory that are released together. Unlike a vector, it grows without a copy or room to spare.
#pragma once

#include <memory>

#include "base/column.hpp"

namespace taskscope {

class Slabs {
public:
    // `bytes` must be a multiple of 8. The 8 bytes after a piece exist too, and belong to the next one.
    std::byte* take(std::size_t bytes) {
        if (bytes + kSlackBytes > left_bytes_) add_slab(bytes);
        left_bytes_ -= bytes;
        taken_bytes_ += bytes;
        return (next_ += bytes) - bytes;
    }

    std::size_t bytes() const { return taken_bytes_; }

private:
    static constexpr std::size_t kSlackBytes = 8;
    static constexpr std::size_t kLargestBytes = std::size_t{256} << 10;

    struct Release {
        std::size_t bytes;

        void operator()(std::byte* slab) const { release_pages(slab, bytes); }
    };

    void add_slab(std::size_t bytes) {
        const std::size_t size = std::max(bytes + kSlackBytes, std::min(2 * taken_bytes_, kLargestBytes));
        std::unique_ptr<std::byte, Release> slab(static_cast<std::byte*>(allocate_pages(size)), Release{size});
        next_ = slabs_.emplace_back(std::move(slab)).get();
        left_bytes_ = size;
    }

    std::vector<std::unique_ptr<std::byte, Release>> slabs_;
    std::byte* next_ = nullptr;
    std::size_t left_bytes_ = 0;
    std::size_t taken_bytes_ = 0;
};

}  // namespace taskscope
