// The numbers of the fields that we write, by message, as Perfetto's perfetto_trace.proto has them.
#pragma once

#include <cstdint>

namespace taskscope::exporting::perfetto {

enum class Trace : std::uint32_t { Packet = 1 };

enum class Packet : std::uint32_t {
    Timestamp = 8,
    SequenceId = 10,
    TrackEvent = 11,
    InternedData = 12,
    SequenceFlags = 13,
    TrackDescriptor = 60
};

inline constexpr std::uint32_t kStateCleared = 1;
inline constexpr std::uint32_t kNeedsState = 2;

enum class TrackDescriptor : std::uint32_t { Uuid = 1, Name = 2, Process = 3, Thread = 4, ParentUuid = 5, Counter = 8 };
enum class ProcessDescriptor : std::uint32_t { Pid = 1, CommandLine = 2, Name = 6 };
enum class ThreadDescriptor : std::uint32_t { Pid = 1, Tid = 2, Name = 5 };

enum class InternedData : std::uint32_t { Categories = 1, EventNames = 2, AnnotationNames = 3 };
enum class InternedString : std::uint32_t { Id = 1, Text = 2 };

enum class TrackEvent : std::uint32_t {
    CategoryIds = 3,
    Annotations = 4,
    Type = 9,
    NameId = 10,
    TrackUuid = 11,
    CounterValue = 30,
    RealCounterValue = 44,
    FlowIds = 47,
    TerminatingFlowIds = 48
};

enum EventType : std::int32_t { kSliceBegin = 1, kSliceEnd = 2, kInstant = 3, kCounter = 4 };

enum class Annotation : std::uint32_t { NameId = 1, Unsigned = 3, Signed = 4, Real = 5, Text = 6 };

}  // namespace taskscope::exporting::perfetto
