#include "inproc/recorder/thread_log.hpp"

#include "inproc/recorder/definitions.hpp"
#include "inproc/recorder/host_safety.hpp"
#include "inproc/recorder/lifecycle.hpp"
#include "inproc/wire/system_calls.hpp"

namespace taskscope::recorder {

constinit thread_local ThreadLog t_log __attribute__((tls_model("initial-exec"))) = {};

namespace {

using wire::RecordType;
using wire::Word;

constexpr std::size_t kClockRecordWords = 3;
constexpr std::uint64_t kDropsBetweenRetries = 1024;

// Not reset by fork, so that ids which the child inherits can never name one of its own tasks.
std::atomic<std::uint32_t> g_last_stream{0};

wire::StreamPosition position_of(const ThreadLog& log) {
    const auto written = static_cast<std::uint64_t>(log.chunk != nullptr ? log.cursor - log.chunk->words : 0);
    return {log.offset_words + written, log.last_tick, wire::task_sequence(log.next_task)};
}

Word* encode_record(ThreadLog& log, RecordType type, Word argument, std::span<const Word> payload) {
    Word* out = log.cursor;
    if (wire::is_timed(type)) {
        const wire::Tick now = wire::read_clock(g_clock);
        if ((now - log.last_tick) >> wire::kArgumentBits != 0) {
            *out++ = wire::header_word(RecordType::Clock, 0);
            *out++ = wire::low_word(now);
            *out++ = wire::high_word(now);
            log.last_tick = now;
        }
        argument = static_cast<Word>(now - log.last_tick);
        log.last_tick = now;
    }
    *out++ = wire::header_word(type, argument);
    if (wire::payload_field(type) == wire::kCountedPayload) *out++ = static_cast<Word>(payload.size());
    for (const Word word : payload) *out++ = word;
    return out;
}

void write_record(ThreadLog& log, RecordType type, Word argument, std::span<const Word> payload) {
    commit(log, encode_record(log, type, argument, payload));
}

void write_wide(ThreadLog& log, RecordType type, std::uint64_t value) {
    const std::array payload{wire::low_word(value), wire::high_word(value)};
    write_record(log, type, 0, payload);
}

bool assign_stream(ThreadLog& log) {
    std::uint32_t last = g_last_stream.load();
    do {
        if (last + 1 == wire::kUnrecordedStream) return false;
    } while (!g_last_stream.compare_exchange_weak(last, last + 1));
    log.next_task = wire::task_id(last + 1, 0);
    log.last_tick = wire::read_clock(g_clock);
    return true;
}

bool open_next_chunk(ThreadLog& log) {
    // Once it has waited in vain, a thread runs at full speed and only glances at the pool.
    if (log.lost_records % kDropsBetweenRetries != 0 && log.next_task != 0) return false;
    const HostStateGuard host;
    seal_thread_log();
    if (log.next_task == 0 && !assign_stream(log)) return false;
    const std::uint32_t stream = wire::task_stream(log.next_task);
    wire::Tick stalled_since = 0;
    log.chunk = open_chunk(stream, position_of(log), Patience::None);
    if (log.chunk == nullptr && log.lost_records == 0) {
        stalled_since = wire::read_clock(g_clock);
        log.chunk = open_chunk(stream, position_of(log), Patience::Bounded);
    }
    if (log.chunk == nullptr) return false;
    log.cursor = log.chunk->words;
    log.limit = log.cursor + wire::Chunk::kCapacityWords;

    watch_this_thread();
    publish_pending_definitions();
    if (log.offset_words == 0) {
        const std::array identity{static_cast<Word>(wire::thread_id()), Word{wire::thread_id() == getpid() ? 1U : 0U}};
        write_record(log, RecordType::ThreadBegin, 0, identity);
        if (began_off())
            write_record(log, RecordType::Switch, 0, std::array{static_cast<Word>(wire::Switch::OffSinceStart)});
    }
    if (stalled_since != 0) write_wide(log, RecordType::Stall, wire::read_clock(g_clock) - stalled_since);
    if (log.lost_records != 0) write_wide(log, RecordType::Lost, log.lost_records);
    log.lost_records = 0;
    return true;
}

// While profiling is off, what describes threads, data, tags and messages is still kept: later records need it.
bool stops_while_off(RecordType type) {
    using enum RecordType;
    constexpr std::array kStopping{TaskSubmit,  TaskReady,    TaskBegin,     PartBegin, TaskSuspend,   TaskEnd,
                                   TaskLaunch,  TaskComplete, TaskRelease,   TaskAlone, TaskAttribute, TaskDepends,
                                   TaskTag,     TaskEvents,   Access32,      Access64,  RuntimeEnter,  RuntimeLeave,
                                   WaitBegin,   WaitForTask,  WaitForTag,    WaitEnd,   GroupBegin,    StateBegin,
                                   StateEnd,    RegionBegin,  CallBegin,     RegionEnd, Counter,       TransferBegin,
                                   TransferEnd, MonitorRun,   PayloadRefused};
    static constexpr auto kByType = [&] {
        std::array<bool, 256> stops{};
        for (const RecordType stopping : kStopping) stops[static_cast<std::size_t>(stopping)] = true;
        return stops;
    }();
    return kByType[static_cast<std::size_t>(type)];
}

// With no room left, the first record after the pause comes through `append_slowly`, which notices.
void note_skipping(ThreadLog& log, RecordType type) {
    const bool of_regions =
        type == RecordType::RegionBegin || type == RecordType::CallBegin || type == RecordType::RegionEnd;
    if (log.skipping || of_regions || log.offset_words + (log.chunk != nullptr ? 1 : 0) == 0 ||
        !make_room(kClockRecordWords + 1))
        return;
    write_record(log, RecordType::Skipped, 0, {});
    log.skipping = true;
    log.limit = log.cursor;
}

}  // namespace

bool make_room(std::size_t words) {
    ThreadLog& log = t_log;
    wire::PoolHeader* pool = connected_pool();
    if (pool == nullptr && may_connect_later()) ++log.lost_records;
    if (pool == nullptr) return false;
    if (std::exchange(log.skipping, false) && log.chunk != nullptr)
        log.limit = log.chunk->words + wire::Chunk::kCapacityWords;
    if (log.limit - log.cursor >= static_cast<std::ptrdiff_t>(words) || open_next_chunk(log)) return true;
    ++log.lost_records;
    pool->dropped_records.fetch_add(1, std::memory_order_relaxed);
    return false;
}

void write_switch(wire::Switch status) {
    if (make_room(kClockRecordWords + 2))
        write_record(t_log, RecordType::Switch, 0, std::array{static_cast<Word>(status)});
}

Word* append_uncommitted(RecordType type, std::span<const Word> payload) {
    ThreadLog& log = t_log;
    if (!make_room(kClockRecordWords + 2 + payload.size())) return nullptr;
    log.cursor = encode_record(log, type, 0, payload);
    log.chunk->written_words.store(static_cast<std::uint32_t>(log.cursor - log.chunk->words),
                                   std::memory_order_release);
    return log.cursor - payload.size();
}

std::uint64_t append_slowly(RecordType type, Word argument, std::span<const Word> payload) {
    ThreadLog& log = t_log;
    const Entry entry;
    if (entry.reentered()) {
        if (wire::PoolHeader* pool = existing_pool()) {
            pool->last_reentered_tick = wire::read_clock(g_clock);
            if (pool->reentered_records++ == 0) pool->first_reentered_tick = pool->last_reentered_tick.load();
        }
        return 0;
    }
    if (!is_recording()) return 0;
    if (in_mode(mode::kOff) && stops_while_off(type)) {
        note_skipping(log, type);
        return 0;
    }
    if (!make_room(kClockRecordWords + 2 + payload.size())) return 0;
    write_record(log, type, argument, payload);
    return wire::creates_task(type) ? log.next_task++ : 1;
}

void seal_thread_log() {
    ThreadLog& log = t_log;
    if (log.chunk == nullptr) return;
    commit(log, log.cursor);
    const wire::StreamPosition end = position_of(log);
    seal_chunk(*log.chunk, end);
    log.offset_words = end.offset_words;
    log.chunk = nullptr;
    log.cursor = log.limit = nullptr;
}

void reset_thread_log_after_fork() { t_log = {}; }

}  // namespace taskscope::recorder
