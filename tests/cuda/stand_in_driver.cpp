// Two devices that keep time and compute nothing. A kernel lasts as many nanoseconds as its argument says.
#include <dlfcn.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <string>

#include "stand_in.hpp"

struct CUevent_st {
    std::uint32_t id = 0;
    std::uint64_t done_ns = 0;
};
struct CUfunc_st {
    std::string name;
};
struct CUgraph_st {
    std::deque<CUgraphNode_st> nodes;
};
struct CUgraphExec_st : CUgraph_st {};
struct CUctx_st {
    std::uint32_t device = 0;
    std::deque<CUstream_st> streams;  // the legacy stream first
    std::array<std::uint64_t, 2> engine_free_ns{};
};

namespace stand_in {

Channel& channel() {
    static auto* const kChannel = [] {
        auto* made = new Channel;
#define NAME(function) made->functions[CUPTI_DRIVER_TRACE_CBID_##function] = #function
        NAME(cuLaunchKernel);
        NAME(cuGraphLaunch);
        NAME(cuMemcpyHtoDAsync_v2);
        NAME(cuMemcpyDtoHAsync_v2);
        NAME(cuMemcpyDtoH_v2);
        NAME(cuMemsetD8Async);
        NAME(cuEventRecord);
        NAME(cuEventSynchronize);
        NAME(cuStreamWaitEvent);
        NAME(cuStreamSynchronize);
        NAME(cuStreamQuery);
        NAME(cuCtxSynchronize);
        NAME(cuCtxSetCurrent);
        return made;
    }();
    return *kChannel;
}

std::uint64_t now_ns() {
    return static_cast<std::uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count());
}

}  // namespace stand_in

namespace {

using stand_in::channel;
using stand_in::now_ns;

constexpr std::uint64_t kCallNs = 6000;
constexpr std::uint64_t kLatencyNs = 7000;
constexpr std::uint64_t kDispatchNs = 500;
constexpr std::uint64_t kPinnedBytesPerNs = 12;
constexpr std::uint64_t kPageableBytesPerNs = 4;

std::array<CUctx_st, 2> g_contexts;
std::map<const char*, std::size_t> g_pinned;
std::uint32_t g_last_id = 100;
thread_local CUctx_st* t_context;

void spin_until(std::uint64_t time_ns) {
    while (now_ns() < time_ns) continue;
}

template <typename Activity>
void emit(const Activity& activity) {
    stand_in::Record record{std::vector<std::uint8_t>(sizeof activity)};
    std::memcpy(record.bytes.data(), &activity, sizeof activity);
    if constexpr (requires { activity.start; }) record.times_at = offsetof(Activity, start);
    const std::lock_guard lock(channel().mutex);
    channel().records.push_back(std::move(record));
}

void announce(CUpti_CallbackId id, CUpti_GraphData graph) {
    CUpti_ResourceData resource{};
    resource.resourceDescriptor = &graph;
    if (channel().callback) channel().callback(CUPTI_CB_DOMAIN_RESOURCE, id, &resource);
}

// From its construction to its end, one call of the driver.
class Call {
public:
    explicit Call(CUpti_CallbackId function, CUstream stream = nullptr)
        : context_(stream != nullptr ? g_contexts.at(stream->device) : *t_context),
          stream_(stream != nullptr ? *stream : context_.streams.front()) {
        record_.kind =
            std::getenv("STAND_IN_RUNTIME") != nullptr ? CUPTI_ACTIVITY_KIND_RUNTIME : CUPTI_ACTIVITY_KIND_DRIVER;
        record_.cbid = function;
        record_.threadId = static_cast<std::uint32_t>(gettid());
        record_.correlationId = ++g_last_id;
        record_.start = now_ns();
    }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() {
        spin_until(record_.start + kCallNs);
        record_.end = now_ns();
        emit(record_);
    }

    template <typename Activity>
    Activity activity(CUpti_ActivityKind kind) const {
        Activity activity{};
        activity.kind = kind;
        activity.correlationId = record_.correlationId;
        activity.contextId = context_.device + 1;
        activity.streamId = stream_.id;
        if constexpr (requires { activity.deviceId; }) activity.deviceId = context_.device;
        return activity;
    }

    // When all that the stream must wait for will have ended.
    std::uint64_t free_ns() const {
        const CUstream_st& legacy = context_.streams.front();
        std::uint64_t time_ns = std::max(stream_.free_ns, stream_.blocking ? legacy.free_ns : 0);
        for (const CUstream_st& other : context_.streams)
            time_ns = std::max(time_ns, &stream_ == &legacy && other.blocking ? other.free_ns : 0);
        return time_ns;
    }
    std::uint64_t start_ns() const { return std::max(record_.start + kLatencyNs, free_ns() + kDispatchNs); }

    template <typename Activity>
    void run(Activity& operation, std::uint64_t length_ns, std::uint64_t not_before_ns = 0) {
        operation.start = std::max(start_ns(), not_before_ns);
        operation.end = stream_.free_ns = operation.start + length_ns;
        emit(operation);
    }

    void note_sync(CUpti_ActivitySynchronizationType type, CUevent event = nullptr) const {
        auto sync = activity<SyncActivity>(CUPTI_ACTIVITY_KIND_SYNCHRONIZATION);
        sync.type = type;
        sync.start = sync.end = now_ns();
        sync.cudaEventId = event != nullptr ? event->id : UINT32_MAX;
        emit(sync);
    }

    CUresult returns(CUresult result) {
        record_.returnValue = result;
        return result;
    }

    CUctx_st& context() const { return context_; }
    CUstream_st& stream() const { return stream_; }
    std::uint32_t correlation() const { return record_.correlationId; }

private:
    CUctx_st& context_;
    CUstream_st& stream_;
    CUpti_ActivityAPI record_{};
};

CUresult copy(CUpti_CallbackId function, bool to_host, const void* host, std::size_t bytes, CUstream stream) {
    Call call(function, stream);
    const auto after = g_pinned.upper_bound(static_cast<const char*>(host));
    const bool pinned = after != g_pinned.begin() && host < std::prev(after)->first + std::prev(after)->second;
    const std::uint8_t memory = pinned ? CUPTI_ACTIVITY_MEMORY_KIND_PINNED : CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
    auto record = call.activity<CopyActivity>(CUPTI_ACTIVITY_KIND_MEMCPY);
    record.copyKind = to_host ? CUPTI_ACTIVITY_MEMCPY_KIND_DTOH : CUPTI_ACTIVITY_MEMCPY_KIND_HTOD;
    record.srcKind = record.dstKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
    (to_host ? record.dstKind : record.srcKind) = memory;
    record.bytes = bytes;
    std::uint64_t& engine_ns = call.context().engine_free_ns.at(to_host ? 1 : 0);
    call.run(record, 1000 + bytes / (pinned ? kPinnedBytesPerNs : kPageableBytesPerNs), engine_ns);
    engine_ns = record.end;
    if (!pinned || function == CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoH_v2) spin_until(record.end + 2000);
    return CUDA_SUCCESS;
}

CUgraphNode add_node(CUgraph graph, const CUgraphNode* dependencies, std::size_t count) {
    CUgraphNode_st& node = graph->nodes.emplace_back(CUgraphNode_st{++g_last_id});
    for (std::size_t i = 0; i < count; ++i) {
        node.after.push_back(static_cast<std::size_t>(
            std::ranges::find(graph->nodes, dependencies[i]->id, &CUgraphNode_st::id) - graph->nodes.begin()));
        CUpti_GraphData edge{};
        edge.node = &node;
        edge.dependency = dependencies[i];
        announce(CUPTI_CBID_RESOURCE_GRAPHNODE_DEPENDENCY_CREATED, edge);
    }
    return &node;
}

}  // namespace

CUresult cuInit(unsigned /*Flags*/) {
    const char* tool = std::getenv("CUDA_INJECTION64_PATH");
    void* library = tool != nullptr ? dlopen(tool, RTLD_LAZY) : nullptr;
    if (void* start = library != nullptr ? dlsym(library, "InitializeInjection") : nullptr)
        reinterpret_cast<int (*)()>(start)();
    return CUDA_SUCCESS;
}

// STAND_IN_OLD_DRIVER makes it one of CUDA 12.
CUresult cuDriverGetVersion(int* driverVersion) {
    *driverVersion = std::getenv("STAND_IN_OLD_DRIVER") != nullptr ? 12040 : CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
    *count = static_cast<int>(g_contexts.size());
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* pctx, CUdevice dev) {
    CUctx_st& context = *(*pctx = &g_contexts.at(static_cast<std::size_t>(dev)));
    std::uint64_t kept = 0;
    for (const CUpti_ApiCallbackSite site : {CUPTI_API_ENTER, CUPTI_API_EXIT}) {
        CUpti_CallbackData data{};
        data.callbackSite = site;
        data.correlationData = &kept;
        if (channel().callback)
            channel().callback(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxRetain, &data);
        spin_until(now_ns() + kCallNs);
    }
    context.device = static_cast<std::uint32_t>(dev);
    context.streams.push_back({7, context.device});
    ContextActivity record{};
    record.kind = CUPTI_ACTIVITY_KIND_CONTEXT;
    record.contextId = context.device + 1;
    record.nullStreamId = 7;
    emit(record);
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx) {
    t_context = ctx;
    const Call call(CUPTI_DRIVER_TRACE_CBID_cuCtxSetCurrent);
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule* /*module*/, const void* /*image*/) { return CUDA_SUCCESS; }

CUresult cuModuleGetFunction(CUfunction* hfunc, CUmodule /*hmod*/, const char* name) {
    *hfunc = new CUfunc_st{name};
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream* phStream, unsigned Flags) {
    *phStream =
        &t_context->streams.emplace_back(CUstream_st{++g_last_id, t_context->device, Flags == CU_STREAM_DEFAULT});
    emit(CUpti_ActivityStream{CUPTI_ACTIVITY_KIND_STREAM, t_context->device + 1, (*phStream)->id, 0,
                              Flags == CU_STREAM_DEFAULT ? CUPTI_ACTIVITY_STREAM_CREATE_FLAG_DEFAULT
                                                         : CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING,
                              0});
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* phEvent, unsigned /*Flags*/) {
    *phEvent = new CUevent_st{++g_last_id};
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* dptr, size_t /*bytesize*/) {
    *dptr = 1 << 20;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocHost(void** pp, size_t bytesize) {
    g_pinned[static_cast<char*>(*pp = std::malloc(bytesize))] = bytesize;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction f, unsigned /*gridDimX*/, unsigned /*gridDimY*/, unsigned /*gridDimZ*/,
                        unsigned /*blockDimX*/, unsigned /*blockDimY*/, unsigned /*blockDimZ*/,
                        unsigned /*sharedMemBytes*/, CUstream hStream, void** kernelParams, void** /*extra*/) {
    Call call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, hStream);
    auto record = call.activity<KernelActivity>(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    record.name = f->name.c_str();
    call.run(record, *static_cast<std::uint64_t*>(*kernelParams));
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr /*dstDevice*/, const void* srcHost, size_t ByteCount, CUstream hStream) {
    return copy(CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoDAsync_v2, false, srcHost, ByteCount, hStream);
}

CUresult cuMemcpyDtoHAsync(void* dstHost, CUdeviceptr /*srcDevice*/, size_t ByteCount, CUstream hStream) {
    return copy(CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoHAsync_v2, true, dstHost, ByteCount, hStream);
}

CUresult cuMemcpyDtoH(void* dstHost, CUdeviceptr /*srcDevice*/, size_t ByteCount) {
    return copy(CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoH_v2, true, dstHost, ByteCount, nullptr);
}

CUresult cuMemsetD8Async(CUdeviceptr /*dstDevice*/, unsigned char /*uc*/, size_t N, CUstream hStream) {
    Call call(CUPTI_DRIVER_TRACE_CBID_cuMemsetD8Async, hStream);
    auto record = call.activity<CUpti_ActivityMemset4>(CUPTI_ACTIVITY_KIND_MEMSET);
    record.bytes = N;
    call.run(record, 1000);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream) {
    const Call call(CUPTI_DRIVER_TRACE_CBID_cuEventRecord, hStream);
    auto record = call.activity<EventActivity>(CUPTI_ACTIVITY_KIND_CUDA_EVENT);
    record.eventId = hEvent->id;
    hEvent->done_ns = call.free_ns();
    emit(record);
    return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned /*Flags*/) {
    const Call call(CUPTI_DRIVER_TRACE_CBID_cuStreamWaitEvent, hStream);
    call.stream().free_ns = std::max(call.stream().free_ns, hEvent->done_ns);
    call.note_sync(CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT, hEvent);
    return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent hEvent) {
    const Call call(CUPTI_DRIVER_TRACE_CBID_cuEventSynchronize);
    spin_until(hEvent->done_ns + 2000);
    call.note_sync(CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE, hEvent);
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream hStream) {
    const Call call(CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize, hStream);
    spin_until(call.free_ns() + 2000);
    call.note_sync(CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE);
    return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream hStream) {
    Call call(CUPTI_DRIVER_TRACE_CBID_cuStreamQuery, hStream);
    call.note_sync(CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE);
    return call.returns(call.free_ns() < now_ns() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY);
}

CUresult cuCtxSynchronize() {
    const Call call(CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize);
    for (const CUstream_st& stream : call.context().streams) spin_until(stream.free_ns + 2000);
    call.note_sync(CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE);
    return CUDA_SUCCESS;
}

CUresult cuGraphCreate(CUgraph* phGraph, unsigned /*flags*/) {
    *phGraph = new CUgraph_st;
    return CUDA_SUCCESS;
}

CUresult cuGraphAddKernelNode(CUgraphNode* phGraphNode, CUgraph hGraph, const CUgraphNode* dependencies,
                              size_t numDependencies, const CUDA_KERNEL_NODE_PARAMS* nodeParams) {
    *phGraphNode = add_node(hGraph, dependencies, numDependencies);
    (*phGraphNode)->kernel = nodeParams->func->name.c_str();
    (*phGraphNode)->length_ns = *static_cast<std::uint64_t*>(*nodeParams->kernelParams);
    return CUDA_SUCCESS;
}

CUresult cuGraphAddEmptyNode(CUgraphNode* phGraphNode, CUgraph hGraph, const CUgraphNode* dependencies,
                             size_t numDependencies) {
    *phGraphNode = add_node(hGraph, dependencies, numDependencies);
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* phGraphExec, CUgraph hGraph, unsigned long long /*flags*/) {
    *phGraphExec = new CUgraphExec_st{*hGraph};
    for (std::size_t i = 0; i < hGraph->nodes.size(); ++i) {
        CUpti_GraphData clone{};
        clone.originalNode = &hGraph->nodes[i];
        clone.node = &(*phGraphExec)->nodes[i];
        clone.node->id = ++g_last_id;
        announce(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, clone);
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream) {
    const Call call(CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, hStream);
    const std::uint64_t first_ns = call.start_ns();
    std::vector<std::uint64_t> ends_ns;
    for (const CUgraphNode_st& node : hGraphExec->nodes) {
        auto record = call.activity<KernelActivity>(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
        record.start = first_ns;
        for (const std::size_t before : node.after)
            record.start = std::max(std::uint64_t{record.start}, ends_ns[before] + kDispatchNs);
        record.end = ends_ns.emplace_back(record.start + node.length_ns);
        record.name = node.kernel;
        record.graphNodeId = node.id;
        if (node.kernel != nullptr) emit(record);
    }
    hStream->free_ns = std::ranges::max(ends_ns);
    const cuGraphLaunch_params arguments{hGraphExec, hStream};
    CUpti_CallbackData data{};
    data.callbackSite = CUPTI_API_EXIT;
    data.functionParams = &arguments;
    data.contextUid = hStream->device + 1;
    data.correlationId = call.correlation();
    if (channel().callback)
        channel().callback(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, &data);
    return CUDA_SUCCESS;
}
