// Stand-ins for the driver and for CUPTI, for machines without a GPU. They follow what NVIDIA documents, and fill the
// structures of the real headers. So they test our decoding and logic, and say nothing of what a real GPU delivers.
#pragma once

#include <cupti.h>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

#if CUPTI_API_VERSION >= 130200
using KernelActivity = CUpti_ActivityKernel11;
using ContextActivity = CUpti_ActivityContext4;
#elif CUPTI_API_VERSION >= 130000
using KernelActivity = CUpti_ActivityKernel10;
using ContextActivity = CUpti_ActivityContext3;
#elif CUPTI_API_VERSION >= 26
using KernelActivity = CUpti_ActivityKernel9;
using ContextActivity = CUpti_ActivityContext3;
#else
using KernelActivity = CUpti_ActivityKernel9;
using ContextActivity = CUpti_ActivityContext2;
#endif
#if CUPTI_API_VERSION >= 26
using CopyActivity = CUpti_ActivityMemcpy6;
using SyncActivity = CUpti_ActivitySynchronization2;
using EventActivity = CUpti_ActivityCudaEvent2;
#else
using CopyActivity = CUpti_ActivityMemcpy5;
using SyncActivity = CUpti_ActivitySynchronization;
using EventActivity = CUpti_ActivityCudaEvent;
#endif

struct CUstream_st {
    std::uint32_t id = 0;
    std::uint32_t device = 0;
    bool blocking = false;
    std::uint64_t free_ns = 0;
};

struct CUgraphNode_st {
    std::uint64_t id = 0;
    const char* kernel = nullptr;  // null for an empty node
    std::uint64_t length_ns = 0;
    std::vector<std::size_t> after;
};

namespace stand_in {

struct Record {
    std::vector<std::uint8_t> bytes;
    std::size_t times_at = 0;  // of its start and end, which are still in nanoseconds; 0 if it has none
};

// What the driver tells CUPTI.
struct Channel {
    std::recursive_mutex mutex;
    std::vector<Record> records;
    std::vector<const char*> functions = std::vector<const char*>(CUPTI_DRIVER_TRACE_CBID_SIZE);
    std::function<void(CUpti_CallbackDomain, CUpti_CallbackId, const void*)> callback;
};

Channel& channel();
std::uint64_t now_ns();

}  // namespace stand_in
