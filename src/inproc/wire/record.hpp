// Records, as they lie in the pool and in frames. docs/format.md gives each one's payload.
//
//   header word:  [ argument or tick delta : 24 ][ payload words : 3 ][ timed : 1 ][ code : 4 ]
//
// The type byte alone gives a record's length and says whether it moves the clock, so a reader can skip any record
// that it does not know. A payload count of 7 means that the next word holds the real count.
#pragma once

#include <cstddef>
#include <cstdint>

namespace taskscope::wire {

using Word = std::uint32_t;
using Tick = std::uint64_t;

inline constexpr unsigned kCountedPayload = 7;
inline constexpr unsigned kArgumentBits = 24;
inline constexpr std::size_t kMaxTextBytes = 1024;
inline constexpr std::uint32_t kMaxNames = 1048575;

constexpr std::uint8_t untimed(unsigned payload_words, unsigned code) {
    return static_cast<std::uint8_t>(payload_words << 5 | code);
}
constexpr std::uint8_t timed(unsigned payload_words, unsigned code) { return untimed(payload_words, code) | 0x10; }

enum class RecordType : std::uint8_t {
    // Thread streams
    TaskEnd = timed(0, 0),
    TaskSuspend = timed(0, 1),
    RuntimeEnter = timed(0, 2),
    RuntimeLeave = timed(0, 3),
    WaitEnd = timed(0, 4),
    StateEnd = timed(0, 5),
    RegionEnd = timed(0, 6),
    WorkerEnd = timed(0, 7),
    ThreadEnd = timed(0, 8),
    Skipped = timed(0, 9),
    RegionBegin = timed(1, 0),
    TaskSubmit = timed(1, 1),
    WaitBegin = timed(1, 2),
    StateBegin = timed(1, 3),
    Switch = timed(1, 4),
    TaskBegin = timed(2, 0),
    TaskReady = timed(2, 1),
    TaskRelease = timed(2, 2),
    PartBegin = timed(2, 3),
    TransferEnd = timed(2, 4),
    ThreadBegin = timed(2, 5),
    Stall = timed(2, 6),
    Lost = timed(2, 7),
    TaskLaunch = timed(2, 8),
    TaskComplete = timed(2, 9),
    Counter = timed(3, 0),
    TagForget = timed(3, 1),
    WorkerBegin = timed(5, 0),
    TagDepends = timed(5, 1),
    TransferBegin = timed(kCountedPayload, 0),
    CallBegin = timed(kCountedPayload, 1),
    MonitorRun = timed(kCountedPayload, 2),
    GroupBegin = untimed(0, 1),
    TaskAlone = untimed(0, 2),
    Padding = untimed(0, 3),
    PayloadRefused = untimed(0, 4),
    Access32 = untimed(1, 0),
    Clock = untimed(2, 0),
    Access64 = untimed(2, 1),
    TaskAttribute = untimed(2, 2),
    WaitForTask = untimed(2, 3),
    WaitForTag = untimed(2, 4),
    Mark = untimed(2, 5),
    DataSize = untimed(4, 0),
    TaskDepends = untimed(4, 1),
    TaskTag = untimed(4, 2),
    ThreadUsage = untimed(kCountedPayload, 0),
    Payload = untimed(kCountedPayload, 5),
    TaskEvents = untimed(kCountedPayload, 6),
    // In any stream; the first word of the payload is an ExtensionKind
    Extension = untimed(kCountedPayload, 15),
    TimedExtension = timed(kCountedPayload, 7),
    // The definitions stream
    Module = untimed(kCountedPayload, 1),
    Name = untimed(kCountedPayload, 2),
    Runtime = untimed(6, 0),
    MemoryNode = untimed(1, 1),
    Warning = untimed(1, 2),
    EventName = untimed(1, 3),
    Selective = untimed(0, 5),
    TaskClass = untimed(kCountedPayload, 7),
    // The launcher's stream
    Calibration = untimed(4, 3),
    ProcessBegin = untimed(3, 0),
    ProcessEnd = untimed(5, 0),
    Property = untimed(kCountedPayload, 3),
    Symbol = untimed(kCountedPayload, 4),
    FilteredOut = untimed(0, 6),
    Capped = untimed(2, 6),
    NameTotals = untimed(kCountedPayload, 8),
    WorkerTotals = untimed(kCountedPayload, 9),
    TransferTotals = untimed(4, 4),
};

// Few codes are left, so every new kind of record is one of these.
enum class ExtensionKind : Word {
    FoldedCalls = 1,
    Fold = 2,
    FoldedTeam = 3,
    CallSite = 4,
    Awaited = 5,
    Sources = 6,
    IterationBegin = 7,
    TaskCancel = 8,
    TaskQueued = 9,
    WaitForSequence = 10,
    CallFailed = 11,
    MessageTask = 12,
    SubmittedWith = 13,
    Samples = 14,
    SampledCode = 15,
    LockWait = 18,
    LockHandOver = 19,
    LockHeld = 20,
    LoopShare = 21,
    TeamCaller = 22,
    DeviceActivity = 28
};

constexpr unsigned payload_field(RecordType type) { return static_cast<unsigned>(type) >> 5; }
constexpr bool is_timed(RecordType type) { return (static_cast<unsigned>(type) & 0x10) != 0; }
constexpr bool creates_task(RecordType type) { return type == RecordType::TaskSubmit || type == RecordType::PartBegin; }
constexpr Word header_word(RecordType type, Word argument) { return argument << 8 | static_cast<Word>(type); }
constexpr Word low_word(std::uint64_t value) { return static_cast<Word>(value); }
constexpr Word high_word(std::uint64_t value) { return static_cast<Word>(value >> 32); }

// A task's id is its creator's stream and its rank among that stream's tasks, so no record has to spell it out.
inline constexpr unsigned kTaskSequenceBits = 40;
constexpr std::uint64_t task_id(std::uint32_t stream, std::uint64_t sequence) {
    return std::uint64_t{stream} << kTaskSequenceBits | sequence;
}
constexpr std::uint32_t task_stream(std::uint64_t id) { return static_cast<std::uint32_t>(id >> kTaskSequenceBits); }
constexpr std::uint64_t task_sequence(std::uint64_t id) { return id & ((std::uint64_t{1} << kTaskSequenceBits) - 1); }

// TaskSubmit's payload: the kernel's name above the kind and flags of <taskscope/runtime.h>.
inline constexpr unsigned kSubmitFlagBits = 12;
constexpr Word submission_word(Word kernel, Word flags) {
    return kernel << kSubmitFlagBits | (flags & ((1U << kSubmitFlagBits) - 1));
}

// In Payload's argument, above the class: it is of the innermost task, and not of the one that just ended.
inline constexpr Word kPayloadOfRunningTask = 1U << 16;

// Warning's argument, if its text says why the dependencies between tasks are not known.
inline constexpr Word kWarningOfEdges = 1;

// The payload of Switch.
enum class Switch : std::uint8_t { Off = 0, On = 1, OffSinceStart = 2 };

// One entry of MonitorRun and of TaskEvents. A negative count is unavailable.
constexpr Word* put_event_count(Word* out, Word event, std::int64_t count) {
    *out++ = event;
    *out++ = low_word(static_cast<std::uint64_t>(count));
    *out++ = high_word(static_cast<std::uint64_t>(count));
    return out;
}

inline constexpr std::uint32_t kDefinitionStream = 0;
inline constexpr std::uint32_t kLastThreadStream = (1U << (64 - kTaskSequenceBits)) - 1;
inline constexpr std::uint32_t kUnrecordedStream =
    kLastThreadStream;  // ids of tasks that only tools and live figures see
inline constexpr std::uint32_t kLauncherStream = 0xFFFFFFFF;

constexpr bool is_thread_stream(std::uint32_t stream) {
    return stream != kDefinitionStream && stream <= kLastThreadStream;
}

// The argument of ProcessEnd.
enum class Ending : std::uint8_t {
    Exited = 0,
    Signalled = 1,
    Replaced = 2,     // by exec
    Vanished = 3,     // no exit handler ran, and the launcher was not its parent: a signal, or _exit
    StillRunning = 4  // it outlived the command that `run` started
};

}  // namespace taskscope::wire
