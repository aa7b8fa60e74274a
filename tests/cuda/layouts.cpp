// Our idea of CUPTI's interface, held against the real headers while this compiles.
#include "inproc/adapters/cuda/layouts.hpp"

#include "inproc/wire/cupti_search.hpp"
#include "stand_in.hpp"

namespace ours = taskscope::adapters::cuda;

#define SAME_FIELD(Ours, field, Theirs, their_field)                              \
    static_assert(offsetof(ours::Ours, field) == offsetof(Theirs, their_field) && \
                  sizeof(ours::Ours::field) == sizeof(Theirs::their_field) && sizeof(ours::Ours) <= sizeof(Theirs))
#define SAME_VALUE(own, theirs) static_assert(static_cast<unsigned>(ours::own) == static_cast<unsigned>(theirs))
#define SAME_OPERATION(Ours, Theirs)                      \
    SAME_FIELD(Ours, start, Theirs, start);               \
    SAME_FIELD(Ours, end, Theirs, end);                   \
    SAME_FIELD(Ours, device, Theirs, deviceId);           \
    SAME_FIELD(Ours, context, Theirs, contextId);         \
    SAME_FIELD(Ours, stream, Theirs, streamId);           \
    SAME_FIELD(Ours, correlation, Theirs, correlationId); \
    SAME_FIELD(Ours, node, Theirs, graphNodeId)

static_assert(taskscope::wire::is_known_cupti(CUPTI_API_VERSION));

// NOLINTBEGIN(bugprone-sizeof-expression): some fields are pointers
SAME_OPERATION(KernelRecord, KernelActivity);
SAME_FIELD(KernelRecord, name, KernelActivity, name);
SAME_OPERATION(CopyRecord, CopyActivity);
SAME_FIELD(CopyRecord, copy_kind, CopyActivity, copyKind);
SAME_FIELD(CopyRecord, source, CopyActivity, srcKind);
SAME_FIELD(CopyRecord, target, CopyActivity, dstKind);
SAME_FIELD(CopyRecord, bytes, CopyActivity, bytes);
SAME_OPERATION(CopyRecord, CUpti_ActivityMemset4);
SAME_FIELD(CopyRecord, bytes, CUpti_ActivityMemset4, bytes);
SAME_OPERATION(PeerCopyRecord, CUpti_ActivityMemcpyPtoP4);
SAME_FIELD(PeerCopyRecord, bytes, CUpti_ActivityMemcpyPtoP4, bytes);
SAME_FIELD(CallRecord, function, CUpti_ActivityAPI, cbid);
SAME_FIELD(CallRecord, start, CUpti_ActivityAPI, start);
SAME_FIELD(CallRecord, end, CUpti_ActivityAPI, end);
SAME_FIELD(CallRecord, thread, CUpti_ActivityAPI, threadId);
SAME_FIELD(CallRecord, correlation, CUpti_ActivityAPI, correlationId);
SAME_FIELD(CallRecord, result, CUpti_ActivityAPI, returnValue);
SAME_FIELD(SyncRecord, type, SyncActivity, type);
SAME_FIELD(SyncRecord, correlation, SyncActivity, correlationId);
SAME_FIELD(SyncRecord, context, SyncActivity, contextId);
SAME_FIELD(SyncRecord, stream, SyncActivity, streamId);
SAME_FIELD(SyncRecord, event, SyncActivity, cudaEventId);
SAME_FIELD(EventRecord, correlation, EventActivity, correlationId);
SAME_FIELD(EventRecord, context, EventActivity, contextId);
SAME_FIELD(EventRecord, stream, EventActivity, streamId);
SAME_FIELD(EventRecord, event, EventActivity, eventId);
SAME_FIELD(StreamRecord, context, CUpti_ActivityStream, contextId);
SAME_FIELD(StreamRecord, stream, CUpti_ActivityStream, streamId);
SAME_FIELD(StreamRecord, type, CUpti_ActivityStream, flag);
SAME_FIELD(ContextRecord, context, ContextActivity, contextId);
SAME_FIELD(ContextRecord, legacy_stream, ContextActivity, nullStreamId);
SAME_FIELD(GraphLaunchArguments, stream, cuGraphLaunch_params, hStream);
SAME_FIELD(GraphLaunchArguments, stream, cuGraphLaunch_ptsz_params, hStream);
SAME_FIELD(CallData, site, CUpti_CallbackData, callbackSite);
SAME_FIELD(CallData, arguments, CUpti_CallbackData, functionParams);
SAME_FIELD(CallData, context, CUpti_CallbackData, context);
SAME_FIELD(CallData, context_id, CUpti_CallbackData, contextUid);
SAME_FIELD(CallData, kept, CUpti_CallbackData, correlationData);
SAME_FIELD(CallData, correlation, CUpti_CallbackData, correlationId);
SAME_FIELD(GraphData, node, CUpti_GraphData, node);
SAME_FIELD(GraphData, original, CUpti_GraphData, originalNode);
SAME_FIELD(GraphData, dependency, CUpti_GraphData, dependency);
SAME_FIELD(ResourceData, graph, CUpti_ResourceData, resourceDescriptor);
// NOLINTEND(bugprone-sizeof-expression)

SAME_VALUE(Kind::Copy, CUPTI_ACTIVITY_KIND_MEMCPY);
SAME_VALUE(Kind::Memset, CUPTI_ACTIVITY_KIND_MEMSET);
SAME_VALUE(Kind::DriverCall, CUPTI_ACTIVITY_KIND_DRIVER);
SAME_VALUE(Kind::RuntimeCall, CUPTI_ACTIVITY_KIND_RUNTIME);
SAME_VALUE(Kind::Context, CUPTI_ACTIVITY_KIND_CONTEXT);
SAME_VALUE(Kind::Kernel, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
SAME_VALUE(Kind::PeerCopy, CUPTI_ACTIVITY_KIND_MEMCPY2);
SAME_VALUE(Kind::EventRecord, CUPTI_ACTIVITY_KIND_CUDA_EVENT);
SAME_VALUE(Kind::Stream, CUPTI_ACTIVITY_KIND_STREAM);
SAME_VALUE(Kind::Synchronisation, CUPTI_ACTIVITY_KIND_SYNCHRONIZATION);
SAME_VALUE(SyncType::Event, CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE);
SAME_VALUE(SyncType::StreamWaits, CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT);
SAME_VALUE(SyncType::Stream, CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE);
SAME_VALUE(SyncType::Context, CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE);
SAME_VALUE(Domain::Driver, CUPTI_CB_DOMAIN_DRIVER_API);
SAME_VALUE(Domain::Runtime, CUPTI_CB_DOMAIN_RUNTIME_API);
SAME_VALUE(Domain::Resource, CUPTI_CB_DOMAIN_RESOURCE);
SAME_VALUE(CopyKind::HostToDevice, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD);
SAME_VALUE(CopyKind::DeviceToHost, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH);
SAME_VALUE(CopyKind::HostToArray, CUPTI_ACTIVITY_MEMCPY_KIND_HTOA);
SAME_VALUE(CopyKind::ArrayToHost, CUPTI_ACTIVITY_MEMCPY_KIND_ATOH);
SAME_VALUE(kPageable, CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE);
SAME_VALUE(kBlockingStream, CUPTI_ACTIVITY_STREAM_CREATE_FLAG_DEFAULT);
SAME_VALUE(kLegacyStream, CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NULL);
SAME_VALUE(kStreamTypeMask, CUPTI_ACTIVITY_STREAM_CREATE_MASK);
SAME_VALUE(kForcedFlush, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
SAME_VALUE(kSystemThreadIds, CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
SAME_VALUE(kInvalidKind, CUPTI_ERROR_INVALID_KIND);
SAME_VALUE(kNotReady, CUDA_ERROR_NOT_READY);
SAME_VALUE(kNotReady, cudaErrorNotReady);
SAME_VALUE(kCallExit, CUPTI_API_EXIT);
SAME_VALUE(kRetainContext, CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxRetain);
SAME_VALUE(kGraphLaunch, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch);
SAME_VALUE(kGraphLaunchPerThread, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz);
SAME_VALUE(kGraphEdgeCreated, CUPTI_CBID_RESOURCE_GRAPHNODE_DEPENDENCY_CREATED);
SAME_VALUE(kGraphNodeCloned, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED);
