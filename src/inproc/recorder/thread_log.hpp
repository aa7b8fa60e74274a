// The hot path: each thread appends to its own chunk with no lock, and commits with one release store.
#pragma once

#include <array>
#include <span>

#include "inproc/recorder/connection.hpp"
#include "inproc/recorder/modes.hpp"

namespace taskscope::recorder {

struct ThreadLog {
    wire::Word* cursor;  // null, like the limit, while the thread has no chunk
    wire::Word* limit;
    wire::Chunk* chunk;
    wire::Tick last_tick;
    std::uint64_t next_task;     // the id that this thread's next task gets
    std::uint64_t offset_words;  // of the open chunk in the stream
    std::uint64_t lost_records;  // since the last record that was kept
    bool busy;                   // inside the recorder: a signal handler must not enter
    bool skipping;               // it has left out records since profiling went off, and said so
    bool watched;                // for its end
};

extern constinit thread_local ThreadLog t_log __attribute__((tls_model("initial-exec")));

void start_over_in_child();

// _Fork and a bare clone run no atfork handler. Their child would write into its parent's pool.
inline void notice_unannounced_fork() {
    if (g_this_process.known.load(std::memory_order_relaxed) == 0) [[unlikely]] {
        start_over_in_child();
    }
}

// Marks the thread as inside the recorder. If it already was, the caller must drop its record.
class Entry {
public:
    Entry() : reentered_(t_log.busy) {
        if (!reentered_) notice_unannounced_fork();
        t_log.busy = true;
        std::atomic_signal_fence(std::memory_order_seq_cst);
    }
    ~Entry() {
        std::atomic_signal_fence(std::memory_order_seq_cst);
        t_log.busy = reentered_;
    }
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;

    bool reentered() const { return reentered_; }

private:
    bool reentered_;
};

// Takes any record, and handles every case that `append` does not. The result is that of `append`.
std::uint64_t append_slowly(wire::RecordType type, wire::Word argument, std::span<const wire::Word> payload);

// Both need an Entry. The first is false if nothing is recorded or the record must be dropped.
bool make_room(std::size_t words);
void write_switch(wire::Switch status);
// Needs an Entry too. Returns the payload, which may be changed until the thread's next commit; or null.
wire::Word* append_uncommitted(wire::RecordType type, std::span<const wire::Word> payload);

// Large records soon reach a cache line that the drainer read last. Past the chunk's end, this is harmless.
inline void prefetch_ahead(const wire::Word* out) { __builtin_prefetch(reinterpret_cast<const char*>(out) + 512, 1); }

inline void commit(ThreadLog& log, wire::Word* end) {
    log.cursor = end;
    log.chunk->committed_words.store(static_cast<std::uint32_t>(end - log.chunk->words), std::memory_order_release);
}

template <wire::RecordType Type, typename... Words>
__attribute__((noinline)) std::uint64_t append_out_of_line(wire::Word argument, Words... words) {
    const std::array<wire::Word, sizeof...(Words)> payload{words...};
    return append_slowly(Type, argument, payload);
}

// Every other case leaves by a tail call, so that the usual one needs no stack frame.
template <wire::RecordType Type, wire::ClockKind Clock, typename... Words>
__attribute__((always_inline)) inline std::uint64_t append_on(wire::Word argument, Words... words) {
    constexpr bool kCounted = wire::payload_field(Type) == wire::kCountedPayload;
    static_assert(kCounted || wire::payload_field(Type) == sizeof...(Words));
    ThreadLog& log = t_log;
    if (log.busy || !appends_directly()) [[unlikely]] {
        return append_out_of_line<Type>(argument, words...);
    }
    log.busy = true;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    wire::Word* out = log.cursor;
    const wire::Tick delta = wire::is_timed(Type) && out != nullptr ? wire::read_clock(Clock) - log.last_tick : 0;
    if (log.limit - out <= static_cast<std::ptrdiff_t>(sizeof...(Words) + (kCounted ? 1 : 0)) ||
        delta >> wire::kArgumentBits != 0) [[unlikely]] {
        log.busy = false;
        return append_out_of_line<Type>(argument, words...);
    }
    if constexpr (wire::is_timed(Type)) log.last_tick += delta;
    *out++ = wire::header_word(Type, wire::is_timed(Type) ? static_cast<wire::Word>(delta) : argument);
    if constexpr (kCounted) {
        prefetch_ahead(out);
        *out++ = sizeof...(Words);
    }
    ((*out++ = words), ...);
    commit(log, out);
    std::uint64_t result = 1;
    if constexpr (wire::creates_task(Type)) result = log.next_task++;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    log.busy = false;
    return result;
}

template <wire::RecordType Type, typename... Words>
__attribute__((noinline)) std::uint64_t append_on_system_clock(wire::Word argument, Words... words) {
    return append_on<Type, wire::ClockKind::Monotonic>(argument, words...);
}

// Returns 0 if the record was dropped; otherwise non-zero, and for a record that creates a task, that task's id.
template <wire::RecordType Type, typename... Words>
__attribute__((always_inline)) inline std::uint64_t append(wire::Word argument, Words... words) {
    if (wire::is_timed(Type) && g_clock != wire::ClockKind::CycleCounter) [[unlikely]] {
        return append_on_system_clock<Type>(argument, words...);
    }
    return append_on<Type, wire::ClockKind::CycleCounter>(argument, words...);
}

template <wire::RecordType Type>
__attribute__((always_inline)) inline std::uint64_t append_wide(wire::Word argument, std::uint64_t value) {
    return append<Type>(argument, wire::low_word(value), wire::high_word(value));
}

inline bool is_recorded(std::uint64_t task) { return task != 0 && wire::task_stream(task) != wire::kUnrecordedStream; }

// The part of a whole that is in no trace is a task that is in none.
inline std::uint64_t append_part(std::uint64_t whole) {
    if (is_recorded(whole)) return append_wide<wire::RecordType::PartBegin>(0, whole);
    append_wide<wire::RecordType::TaskBegin>(0, 0);
    return 0;
}

// Gives the calling thread's chunk back. A later record simply opens another.
void seal_thread_log();
void reset_thread_log_after_fork();

}  // namespace taskscope::recorder
