#include "inproc/adapters/cuda/decoding.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace taskscope::adapters::cuda {
namespace {

template <typename Record>
Record read(const void* bytes) {
    Record record;
    std::memcpy(&record, bytes, sizeof record);
    return record;
}

template <typename Record>
taskscope_device_activity on_stream(taskscope_device_activity_kind kind, const Record& record) {
    taskscope_device_activity activity = activity_of(kind);
    activity.context = record.context;
    activity.stream = record.stream;
    return activity;
}

template <typename Record>
taskscope_device_activity operation(taskscope_device_activity_kind kind, const Record& record, taskscope_name name) {
    taskscope_device_activity activity = on_stream(kind, record);
    activity.name = name;
    activity.begin = record.start;
    activity.end = record.end;
    activity.correlation = record.correlation;
    activity.device = record.device;
    activity.object = record.node;
    if constexpr (requires { record.bytes; }) activity.bytes = record.bytes;
    return activity;
}

// Whoever reads the trace demangles a name with this prefix.
taskscope_name kernel_name(const char* symbol) {
    char text[1024];
    if (symbol == nullptr || std::strncmp(symbol, "_Z", 2) != 0 ||
        std::snprintf(text, sizeof text, "_ZTS%s", symbol) >= int{sizeof text})
        return taskscope_intern(symbol);
    return taskscope_intern(text);
}

// The names are those that PyTorch's profiler gives.
taskscope_device_activity copy(const CopyRecord& record) {
    const bool to_device = record.copy_kind == CopyKind::HostToDevice || record.copy_kind == CopyKind::HostToArray;
    const bool to_host = record.copy_kind == CopyKind::DeviceToHost || record.copy_kind == CopyKind::ArrayToHost;
    const bool pageable = (to_device && record.source == kPageable) || (to_host && record.target == kPageable);
    const char* name = "Memcpy DtoD (Device -> Device)";
    if (to_device) name = pageable ? "Memcpy HtoD (Pageable -> Device)" : "Memcpy HtoD (Pinned -> Device)";
    if (to_host) name = pageable ? "Memcpy DtoH (Device -> Pageable)" : "Memcpy DtoH (Device -> Pinned)";
    taskscope_device_activity activity = operation(TASKSCOPE_DEVICE_COPY, record, taskscope_intern(name));
    if (to_device) activity.flags |= TASKSCOPE_COPY_TO_DEVICE;
    if (to_host) activity.flags |= TASKSCOPE_COPY_TO_HOST;
    if (pageable) activity.flags |= TASKSCOPE_COPY_PAGEABLE;
    return activity;
}

std::optional<taskscope_device_activity> call(const CallRecord& record, taskscope_name name) {
    if (name == 0) return std::nullopt;
    taskscope_device_activity activity = activity_of(TASKSCOPE_DEVICE_CALL);
    activity.name = name;
    activity.begin = record.start;
    activity.end = record.end;
    activity.correlation = record.correlation;
    activity.thread = record.thread;
    activity.other = record.result;
    return activity;
}

template <typename Record>
taskscope_device_activity with_event(taskscope_device_activity_kind kind, const Record& record) {
    taskscope_device_activity activity = on_stream(kind, record);
    activity.correlation = record.correlation;
    activity.object = std::uint64_t{record.event} + 1;
    return activity;
}

std::optional<taskscope_device_activity> synchronisation(const SyncRecord& record) {
    switch (record.type) {
        case SyncType::Event: return with_event(TASKSCOPE_DEVICE_EVENT_SYNC, record);
        case SyncType::StreamWaits: return with_event(TASKSCOPE_DEVICE_STREAM_WAIT, record);
        case SyncType::Stream: return with_event(TASKSCOPE_DEVICE_STREAM_SYNC, record);
        case SyncType::Context: return with_event(TASKSCOPE_DEVICE_CONTEXT_SYNC, record);
        default: return std::nullopt;
    }
}

std::optional<taskscope_device_activity> stream(const StreamRecord& record) {
    const std::uint32_t type = record.type & kStreamTypeMask;
    if (type != kBlockingStream && type != kLegacyStream) return std::nullopt;
    return on_stream(type == kLegacyStream ? TASKSCOPE_DEVICE_LEGACY_STREAM : TASKSCOPE_DEVICE_BLOCKING_STREAM, record);
}

}  // namespace

taskscope_name name_for_calls(const char* function) {
    constexpr const char* kVerbs[] = {"Launch",
                                      "GraphLaunch",
                                      "GraphInstantiate",
                                      "Memcpy",
                                      "Memset",
                                      "MemPrefetch",
                                      "Malloc",
                                      "MemAlloc",
                                      "Free",
                                      "MemFree",
                                      "HostAlloc",
                                      "MemHostAlloc",
                                      "HostRegister",
                                      "MemHostRegister",
                                      "EventRecord",
                                      "EventSynchronize",
                                      "EventQuery",
                                      "StreamCreate",
                                      "StreamWaitEvent",
                                      "StreamSynchronize",
                                      "StreamQuery",
                                      "CtxCreate",
                                      "CtxSynchronize",
                                      "DeviceSynchronize",
                                      "ThreadSynchronize",
                                      "DeviceReset",
                                      "ModuleLoad",
                                      "LibraryLoad"};
    const char* name = function + std::strspn(function, "_");
    const char* verb = name + std::strspn(name, "cuda");
    if (std::ranges::none_of(kVerbs, [&](const char* own) { return std::strncmp(verb, own, std::strlen(own)) == 0; }))
        return 0;
    char plain[64];  // without a suffix such as _v2
    static_cast<void>(std::snprintf(plain, sizeof plain, "%.*s", static_cast<int>(std::strcspn(name, "_")), name));
    return taskscope_intern(plain);
}

std::optional<taskscope_device_activity> decode(const void* record, taskscope_name (*name_of)(const CallRecord&)) {
    switch (read<Kind>(record)) {
        case Kind::Kernel: {
            const auto kernel = read<KernelRecord>(record);
            return operation(TASKSCOPE_DEVICE_KERNEL, kernel, kernel_name(kernel.name));
        }
        case Kind::Copy: return copy(read<CopyRecord>(record));
        case Kind::PeerCopy:
            return operation(TASKSCOPE_DEVICE_COPY, read<PeerCopyRecord>(record),
                             taskscope_intern("Memcpy PtoP (Device -> Device)"));
        case Kind::Memset:
            return operation(TASKSCOPE_DEVICE_MEMSET, read<CopyRecord>(record), taskscope_intern("Memset (Device)"));
        case Kind::DriverCall:
        case Kind::RuntimeCall: return call(read<CallRecord>(record), name_of(read<CallRecord>(record)));
        case Kind::EventRecord: return with_event(TASKSCOPE_DEVICE_EVENT_RECORD, read<EventRecord>(record));
        case Kind::Synchronisation: return synchronisation(read<SyncRecord>(record));
        case Kind::Stream: return stream(read<StreamRecord>(record));
        case Kind::Context: {
            const auto context = read<ContextRecord>(record);
            return stream({Kind::Stream, context.context, context.legacy_stream, 0, kLegacyStream});
        }
        default: return std::nullopt;
    }
}

}  // namespace taskscope::adapters::cuda
