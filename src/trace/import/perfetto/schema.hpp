// The numbers of the fields that we read and write, by message, as Perfetto's perfetto_trace.proto has them.
#pragma once

#include <cstdint>

namespace taskscope::perfetto_schema {

enum class Trace : std::uint32_t { Packet = 1 };

enum class Packet : std::uint32_t {
    KernelEvents = 1,
    ProcessTree = 2,
    ClockSnapshot = 6,
    Timestamp = 8,
    SequenceId = 10,
    TrackEvent = 11,
    InternedData = 12,
    SequenceFlags = 13,
    StateCleared = 41,
    PreviousDropped = 42,
    ProcessDescriptor = 43,
    ThreadDescriptor = 44,
    DeflatedPackets = 50,
    ClockId = 58,
    Defaults = 59,
    TrackDescriptor = 60,
    ZstdPackets = 133
};

inline constexpr std::uint32_t kStateCleared = 1;
inline constexpr std::uint32_t kNeedsState = 2;

enum class Defaults : std::uint32_t { TrackEvent = 11, ClockId = 58 };
enum class ClockSnapshot : std::uint32_t { Clocks = 1 };
enum class Clock : std::uint32_t { Id = 1, Timestamp = 2, IsIncremental = 3, UnitNs = 4 };

inline constexpr std::uint32_t kBootClock = 6;
inline constexpr std::uint32_t kFirstSequenceClock = 64;

enum class TrackDescriptor : std::uint32_t {
    Uuid = 1,
    Name = 2,
    Process = 3,
    Thread = 4,
    ParentUuid = 5,
    Counter = 8,
    StaticName = 10
};
enum class ProcessDescriptor : std::uint32_t { Pid = 1, CommandLine = 2, Name = 6 };
enum class ThreadDescriptor : std::uint32_t { Pid = 1, Tid = 2, Name = 5, ReferenceTimeUs = 6 };
enum class CounterDescriptor : std::uint32_t { Multiplier = 4, IsIncremental = 5 };

enum class InternedData : std::uint32_t { Categories = 1, EventNames = 2, AnnotationNames = 3, AnnotationTexts = 29 };
enum class InternedString : std::uint32_t { Id = 1, Text = 2 };

enum class TrackEvent : std::uint32_t {
    TimeDeltaUs = 1,
    CategoryIds = 3,
    Annotations = 4,
    Legacy = 6,
    Type = 9,
    NameId = 10,
    TrackUuid = 11,
    TimeUs = 16,
    Categories = 22,
    Name = 23,
    CounterValue = 30,
    OldFlowIds = 36,
    OldTerminatingFlowIds = 42,
    RealCounterValue = 44,
    FlowIds = 47,
    TerminatingFlowIds = 48
};

enum EventType : std::int32_t { kSliceBegin = 1, kSliceEnd = 2, kInstant = 3, kCounter = 4 };

enum class LegacyEvent : std::uint32_t {
    NameId = 1,
    Phase = 2,
    DurationUs = 3,
    UnscopedId = 6,
    BindId = 8,
    LocalId = 10,
    GlobalId = 11,
    BindsToEnclosing = 12,
    FlowDirection = 13
};

enum class Annotation : std::uint32_t {
    NameId = 1,
    Bool = 2,
    Unsigned = 3,
    Signed = 4,
    Real = 5,
    Text = 6,
    Name = 10,
    TextId = 17
};

}  // namespace taskscope::perfetto_schema
