// A value for each row, for a walk that takes each row once. Only the stretches that it has reached and not yet left
// behind take memory.
#pragma once

#include <array>
#include <utility>

#include "base/slabs.hpp"

namespace taskscope {

template <typename IdType, typename T>
class Frontier {
public:
    explicit Frontier(std::size_t size) : chunks_(size / kRows + 1, nullptr) {}

    // The row must not have been taken. Its value starts as `T()`.
    T& operator[](IdType id) { return chunk_of(id).values[id.value % kRows]; }

    T take(IdType id) {
        Chunk& chunk = chunk_of(id);
        if (++chunk.taken % kRows == 0) spare_.push_back(std::exchange(chunks_[id.value / kRows], nullptr));
        return std::exchange(chunk.values[id.value % kRows], T());
    }

    std::size_t bytes() const { return slabs_.bytes(); }

private:
    static constexpr std::size_t kRows = 512;
    static_assert(std::is_trivially_destructible_v<T>);

    struct Chunk {
        std::array<T, kRows> values;
        std::uint64_t taken;
    };

    Chunk& chunk_of(IdType id) {
        Chunk*& chunk = chunks_[id.value / kRows];
        if (chunk == nullptr) [[unlikely]]
            chunk = blank_chunk();
        return *chunk;
    }
    [[gnu::noinline]] Chunk* blank_chunk() {
        if (spare_.empty()) return new (slabs_.take(sizeof(Chunk))) Chunk();
        Chunk* const chunk = spare_.back();
        spare_.pop_back();
        return chunk;
    }

    std::vector<Chunk*> chunks_;
    std::vector<Chunk*> spare_;
    Slabs slabs_;
};

}  // namespace taskscope
