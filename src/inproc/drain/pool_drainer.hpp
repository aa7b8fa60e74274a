// Moves records from a pool (wire/pool.hpp) into frames, and frees the chunks.
#pragma once

#include <array>

#include "inproc/drain/frame_writer.hpp"
#include "inproc/wire/pool_mapping.hpp"

namespace taskscope::drain {

class PoolDrainer {
public:
    enum class Depth {
        Sealed,     // only chunks that the host has finished
        Committed,  // also what it has committed in open ones
        Written     // and what it might have added to, had it lived
    };

    PoolDrainer(wire::PoolMapping& mapping, FrameWriter& writer);

    // Returns how many chunks it freed.
    std::size_t drain(Depth depth);

    // Chunks whose header or records made no sense: the host wrote over them.
    std::size_t damaged_chunks() const { return damaged_chunks_; }
    // The last round could not map some.
    bool left_chunks_behind() const { return out_of_reach_; }
    // The processor time of all rounds so far.
    std::uint64_t cpu_ns() const { return cpu_ns_; }
    // What the host has committed, and a `drain` to that depth would take.
    std::size_t backlog_bytes();

private:
    struct Piece {
        std::uint32_t stream;
        std::size_t chunk;
        bool sealed;
        wire::StreamPosition begin;
    };

    struct Progress {
        std::uint32_t taken_words;
        wire::StreamPosition position;
    };

    void collect_pieces(Depth depth);
    void take(const Piece& piece, Depth depth);
    void release(std::size_t chunk);
    void flush();

    wire::PoolMapping& mapping_;
    wire::PoolHeader& pool_;
    std::size_t chunk_count_;
    FrameWriter& writer_;
    std::size_t known_chunks_ = 0;
    std::span<Piece> pieces_;
    wire::Codec codec_ = wire::Codec::Zstd;
    std::uint64_t last_round_ns_ = wire::monotonic_ns();

    // The frame being gathered.
    std::size_t word_count_ = 0;
    std::uint32_t stream_ = 0;
    wire::StreamPosition begin_{};
    wire::StreamPosition end_{};

    std::size_t damaged_chunks_ = 0;
    bool out_of_reach_ = false;
    std::uint64_t cpu_ns_ = 0;

    // Left untouched until they are needed.
    std::array<Progress, wire::kMaxChunks> progress_;
    std::array<Piece, wire::kMaxChunks> piece_storage_;
    std::array<wire::Word, wire::kMaxFrameWords> words_;
};

}  // namespace taskscope::drain
