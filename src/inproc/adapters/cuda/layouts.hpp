// The parts of CUPTI's interface that we use, so that building needs no CUDA. They are the same in every release that
// wire/cupti_search.hpp knows; tests/cuda/layouts.cpp holds them against the real headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace taskscope::adapters::cuda {

// NOLINTBEGIN(performance-enum-size): CUPTI's are ints
enum class Kind : std::uint32_t {
    Copy = 1,
    Memset = 2,
    DriverCall = 4,
    RuntimeCall = 5,
    Context = 9,
    Kernel = 10,
    PeerCopy = 22,
    EventRecord = 36,
    Stream = 37,
    Synchronisation = 38
};
enum class SyncType : std::uint32_t { Event = 1, StreamWaits = 2, Stream = 3, Context = 4 };
enum class Domain : std::uint32_t { Driver = 1, Runtime = 2, Resource = 3 };
// NOLINTEND(performance-enum-size)
enum class CopyKind : std::uint8_t { HostToDevice = 1, DeviceToHost = 2, HostToArray = 3, ArrayToHost = 4 };

inline constexpr std::uint8_t kPageable = 1;
inline constexpr std::uint32_t kBlockingStream = 1;
inline constexpr std::uint32_t kLegacyStream = 3;
inline constexpr std::uint32_t kStreamTypeMask = 0xFFFF;
inline constexpr std::uint32_t kForcedFlush = 1;
inline constexpr std::uint32_t kSystemThreadIds = 1;
inline constexpr int kInvalidKind = 21;
inline constexpr std::uint32_t kNotReady = 600;
inline constexpr std::uint32_t kCallExit = 1;
inline constexpr std::uint32_t kRetainContext = 386;
inline constexpr std::uint32_t kGraphLaunch = 514;
inline constexpr std::uint32_t kGraphLaunchPerThread = 515;
inline constexpr std::uint32_t kGraphEdgeCreated = 15;
inline constexpr std::uint32_t kGraphNodeCloned = 20;

// Each is the start of its record.
struct KernelRecord {
    Kind kind;
    std::uint32_t unused[3];
    std::uint64_t start, end, completed;
    std::uint32_t device, context, stream;
    std::uint32_t shape[10];
    std::uint32_t correlation;
    std::uint64_t grid;
    const char* name;
    std::uint64_t more_unused[4];
    std::uint64_t node;
};

// Memsets have this form too.
struct CopyRecord {
    Kind kind;
    CopyKind copy_kind;
    std::uint8_t source, target, flags;
    std::uint64_t bytes, start, end;
    std::uint32_t device, context, stream, correlation;
    std::uint64_t unused[2];
    std::uint64_t node;
};

struct PeerCopyRecord {
    Kind kind;
    std::uint32_t unused;
    std::uint64_t bytes, start, end;
    std::uint32_t device, context, stream;
    std::uint32_t ends[4];
    std::uint32_t correlation;
    std::uint64_t reserved;
    std::uint64_t node;
};

struct CallRecord {
    Kind kind;
    std::uint32_t function;
    std::uint64_t start, end;
    std::uint32_t process, thread, correlation, result;
};

struct SyncRecord {
    Kind kind;
    SyncType type;
    std::uint64_t start, end;
    std::uint32_t correlation, context, stream, event;
};

struct EventRecord {
    Kind kind;
    std::uint32_t correlation, context, stream, event;
};

struct StreamRecord {
    Kind kind;
    std::uint32_t context, stream, priority, type;
};

struct ContextRecord {
    Kind kind;
    std::uint32_t context, device;
    std::uint16_t api, legacy_stream;
};

// What callbacks are given.
struct GraphLaunchArguments {
    void* graph;
    void* stream;
};

struct CallData {
    std::uint32_t site;
    const char* function;
    const GraphLaunchArguments* arguments;
    void* result;
    const char* symbol;
    void* context;
    std::uint32_t context_id;
    std::uint64_t* kept;
    std::uint32_t correlation;
};

struct GraphData {
    void* graphs[2];
    void* node;
    void* original;
    std::uint32_t type;
    void* dependency;
};

struct ResourceData {
    void* context;
    void* stream;
    const GraphData* graph;
};

}  // namespace taskscope::adapters::cuda
