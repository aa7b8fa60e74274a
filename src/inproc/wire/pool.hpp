// The shared memory through which a recorded process hands its records to the drainer.
//
// Vocabulary
//   host     the recorded process. It creates the pool and sends its descriptor to the launcher.
//   drainer  the reader of the pool, which appends what it finds to the trace file.
//   stream   the records of one thread, or the definitions of the process, as one sequence of words.
//   chunk    a fixed-size piece of the pool that holds a stretch of one stream. No record spans two chunks.
//
// Ownership
//                  host sets the bit, fills in the header          host needs more room, or its thread ends
//          Free  ---------------------------------------->  Open  ----------------------------------------->  Sealed
//            ^                                      (one thread appends; the                                    |
//            |                                   drainer reads what is committed)                               |
//            +----------------------------  drainer has copied it, and clears the bit  <------------------------+
//
// The pool is sparse and the lowest free chunk is always taken, so only the backlog ever occupies memory.
// The drainer trusts nothing that it reads here: a buggy host can write anywhere.
#pragma once

#include <atomic>

#include "inproc/wire/clock.hpp"
#include "inproc/wire/record.hpp"

namespace taskscope::wire {

inline constexpr const char* kSocketVariable = "TASKSCOPE_SOCKET";
inline constexpr const char* kKeyVariable = "TASKSCOPE_SOCKET_KEY";
inline constexpr const char* kPoolSizeVariable = "TASKSCOPE_POOL_MIB";
inline constexpr std::uint64_t kPoolMagic = 0x326c6f6f70736b74;  // "tkspool2"
inline constexpr std::size_t kChunkBytes = std::size_t{32} << 10;
inline constexpr std::size_t kFilterableNames = 131072;
inline constexpr std::size_t kMaxArgumentBytes = 4096;
inline constexpr std::size_t kMinChunks = 8;
inline constexpr std::size_t kMaxChunks = 16384;

enum class ChunkState : std::uint32_t { Free, Open, Sealed };

// A point in a stream, with all that is needed to decode from there.
struct StreamPosition {
    std::uint64_t offset_words;
    Tick tick;
    std::uint64_t task_sequence;
};

struct Chunk {
    static constexpr std::size_t kCapacityWords = (kChunkBytes - 64) / sizeof(Word);

    std::atomic<std::uint32_t> committed_words;
    std::atomic<ChunkState> state;
    std::uint32_t stream;
    std::atomic<std::uint32_t> written_words;  // if more, the rest is whole records that the host may still add to
    StreamPosition begin;
    StreamPosition end;  // valid once sealed; it saves the drainer a walk over the records
    Word words[kCapacityWords];
};
static_assert(sizeof(Chunk) == kChunkBytes);

// Takes the place of one chunk at the start of the pool.
struct alignas(64) PoolHeader {
    std::uint64_t magic;
    ClockKind clock;
    std::uint32_t forked;  // the host is a fork that did not exec
    Tick load_tick;
    std::atomic<Tick> exit_tick;                   // 0 until the host's exit handlers run
    std::atomic<std::uint64_t> dropped_records;    // for want of a free chunk
    std::atomic<std::uint64_t> reentered_records;  // dropped because a signal handler interrupted the recorder
    std::atomic<Tick> first_reentered_tick;
    std::atomic<Tick> last_reentered_tick;

    alignas(64) std::atomic<std::uint64_t> heartbeat;  // the drainer counts its rounds
    std::atomic<std::uint32_t> abandoned;              // the drainer has left for good
    std::atomic<std::uint32_t> capped;                 // the trace is as large as it may get

    alignas(64) std::atomic<std::uint64_t> taken[kMaxChunks / 64];
    std::atomic<std::uint64_t> filtered_out[kFilterableNames / 64];  // the launcher sets a bit for each name

    // As at load, each ended by a NUL, since some programs write over theirs; none if they do not fit.
    std::uint32_t argument_bytes;
    char arguments[kMaxArgumentBytes];
};
static_assert(sizeof(PoolHeader) <= kChunkBytes);
static_assert(std::atomic<std::uint64_t>::is_always_lock_free);

constexpr std::size_t pool_bytes(std::size_t chunk_count) { return (chunk_count + 1) * kChunkBytes; }

}  // namespace taskscope::wire
