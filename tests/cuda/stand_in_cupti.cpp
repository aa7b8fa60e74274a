// It delivers all records at a flush. STAND_IN_VERSION and STAND_IN_DROPPED make it misbehave. STAND_IN_IN_ORDER
// keeps their order, and STAND_IN_RUNTIME makes the calls those of the runtime.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <set>
#include <string>
#include <utility>

#include "stand_in.hpp"

namespace {

constexpr std::size_t kRecordBytes = 256;

struct State {
    std::set<CUpti_ActivityKind> kinds;
    std::set<std::pair<CUpti_ActivityKind, CUpti_CallbackId>> functions;
    std::set<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>> callbacks;
    std::size_t wanted_records = 0;  // those before it have been sifted
    CUpti_BuffersCallbackRequestFunc request = nullptr;
    CUpti_BuffersCallbackCompleteFunc complete = nullptr;
    CUpti_TimestampCallbackFunc clock = stand_in::now_ns;
    std::uint64_t first_ns = 0;
    std::uint64_t first_tick = 0;
    std::size_t dropped = 0;
};

// It outlives the handlers that run at exit.
State& state() {
    static auto* const kState = new State;
    return *kState;
}

unsigned long setting(const char* name, unsigned long otherwise) {
    const char* text = std::getenv(name);
    return text != nullptr ? std::strtoul(text, nullptr, 10) : otherwise;
}

// Before each change to what is enabled.
void sift() {
    const std::lock_guard lock(stand_in::channel().mutex);
    std::vector<stand_in::Record>& records = stand_in::channel().records;
    const auto is_unwanted = [](const stand_in::Record& record) {
        CUpti_ActivityAPI start{};
        std::memcpy(&start, record.bytes.data(), offsetof(CUpti_ActivityAPI, start));
        return !state().kinds.contains(start.kind) &&
               !state().functions.contains({CUpti_ActivityKind{start.kind}, +start.cbid});
    };
    records.erase(std::remove_if(records.begin() + static_cast<std::ptrdiff_t>(state().wanted_records), records.end(),
                                 is_unwanted),
                  records.end());
    state().wanted_records = records.size();
}

void convert_times(stand_in::Record& record, double ticks_per_ns) {
    for (std::size_t i = 0; i < 2 && record.times_at != 0; ++i) {
        std::uint64_t time = 0;
        std::memcpy(&time, &record.bytes[record.times_at + 8 * i], sizeof time);
        time = state().first_tick +
               static_cast<std::uint64_t>(static_cast<double>(time - state().first_ns) * ticks_per_ns);
        std::memcpy(&record.bytes[record.times_at + 8 * i], &time, sizeof time);
    }
}

}  // namespace

CUptiResult cuptiGetVersion(uint32_t* version) {
    *version = static_cast<uint32_t>(setting("STAND_IN_VERSION", CUPTI_API_VERSION));
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult /*result*/, const char** str) {
    *str = "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*subscriber*/, CUpti_CallbackFunc callback, void* userdata) {
    if (stand_in::channel().callback) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    stand_in::channel().callback = [=](CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
        if (state().callbacks.contains({domain, id})) callback(userdata, domain, id, data);
    };
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*subscriber*/) {
    stand_in::channel().callback = nullptr;
    state().callbacks.clear();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t /*enable*/, CUpti_SubscriberHandle /*subscriber*/, CUpti_CallbackDomain domain,
                                CUpti_CallbackId cbid) {
    state().callbacks.emplace(domain, cbid);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char** name) {
    const std::vector<const char*>& functions = stand_in::channel().functions;
    *name = cbid < functions.size() ? functions[cbid] : nullptr;
    static std::string of_runtime;
    if (*name != nullptr && domain == CUPTI_CB_DOMAIN_RUNTIME_API)
        *name = (of_runtime = "__cuda" + std::string(*name + 2) + "_v3020").c_str();
    return *name != nullptr ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc funcTimestamp) {
    state().clock = funcTimestamp;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType /*type*/) { return CUPTI_SUCCESS; }

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted) {
    state().request = funcBufferRequested;
    state().complete = funcBufferCompleted;
    state().dropped = setting("STAND_IN_DROPPED", 0);
    state().clock();
    state().first_ns = stand_in::now_ns();
    state().first_tick = state().clock();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    sift();
    state().kinds.insert(kind);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
    sift();
    state().kinds.erase(kind);
    return CUPTI_SUCCESS;
}

#if CUPTI_API_VERSION >= 26
static CUptiResult switch_function(CUpti_ActivityKind kind, CUpti_CallbackId cbid, uint8_t enable) {
    sift();
    state().functions.erase({kind, cbid});
    if (enable != 0) state().functions.emplace(kind, cbid);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableDriverApi(CUpti_CallbackId cbid, uint8_t enable) {
    return switch_function(CUPTI_ACTIVITY_KIND_DRIVER, cbid, enable);
}

CUptiResult cuptiActivityEnableRuntimeApi(CUpti_CallbackId cbid, uint8_t enable) {
    return switch_function(CUPTI_ACTIVITY_KIND_RUNTIME, cbid, enable);
}
#endif

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t validBufferSizeBytes, CUpti_Activity** record) {
    uint8_t* next = *record != nullptr ? reinterpret_cast<uint8_t*>(*record) + kRecordBytes : buffer;
    *record = reinterpret_cast<CUpti_Activity*>(next);
    return next < buffer + validBufferSizeBytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, uint32_t /*streamId*/, size_t* dropped) {
    *dropped = std::exchange(state().dropped, 0);
    return CUPTI_SUCCESS;
}

// Backwards, since CUPTI promises no order.
CUptiResult cuptiActivityFlushAll(uint32_t /*flag*/) {
    sift();
    std::vector<stand_in::Record>& records = stand_in::channel().records;
    if (setting("STAND_IN_IN_ORDER", 0) != 0) std::reverse(records.begin(), records.end());
    const auto elapsed_ns = static_cast<double>(stand_in::now_ns() - state().first_ns);
    const double ticks_per_ns = static_cast<double>(state().clock() - state().first_tick) / elapsed_ns;
    while (!records.empty()) {
        uint8_t* buffer = nullptr;
        size_t size = 0;
        size_t most = 0;
        size_t used = 0;
        state().request(&buffer, &size, &most);
        for (; !records.empty() && used + kRecordBytes <= size; used += kRecordBytes, records.pop_back()) {
            convert_times(records.back(), ticks_per_ns);
            std::memcpy(buffer + used, records.back().bytes.data(), records.back().bytes.size());
        }
        state().complete(nullptr, 0, buffer, size, used);
    }
    state().wanted_records = 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t* nodeId) {
    *nodeId = node->id;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext /*context*/, CUstream stream, uint8_t /*perThreadStream*/,
                               uint32_t* streamId) {
    *streamId = stream->id;
    return CUPTI_SUCCESS;
}
