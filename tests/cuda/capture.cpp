// Saves what the real CUPTI delivers, for decode_capture.cpp. Each record is a line: its bytes in hexadecimal, and the
// name of its kernel or function.
//
//     LD_PRELOAD=libcupti.so CUDA_INJECTION64_PATH=$PWD/libcapture.so PROGRAM 2>FILE
#include <cstdio>
#include <cstdlib>

#include "stand_in.hpp"

namespace {

const char* name_in(const CUpti_Activity* record) {
    const char* name = "-";
    const bool of_driver = record->kind == CUPTI_ACTIVITY_KIND_DRIVER;
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        name = reinterpret_cast<const KernelActivity*>(record)->name;
    if (of_driver || record->kind == CUPTI_ACTIVITY_KIND_RUNTIME)
        cuptiGetCallbackName(of_driver ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API,
                             reinterpret_cast<const CUpti_ActivityAPI*>(record)->cbid, &name);
    return name;
}

void give_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
    *buffer = new std::uint8_t[*bytes = 1 << 20]();
    *most_records = 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter): CUPTI's signature
void take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer, std::size_t /*bytes*/,
                 std::size_t valid) {
    CUpti_Activity* next = nullptr;
    for (bool more = cuptiActivityGetNextRecord(buffer, valid, &next) == CUPTI_SUCCESS; more;) {
        const CUpti_Activity* record = next;
        more = cuptiActivityGetNextRecord(buffer, valid, &next) == CUPTI_SUCCESS;
        const std::uint8_t* end = more ? reinterpret_cast<const std::uint8_t*>(next) : buffer + valid;
        for (const auto* byte = reinterpret_cast<const std::uint8_t*>(record); byte != end; ++byte)
            static_cast<void>(std::fprintf(stderr, "%02x", *byte));
        static_cast<void>(std::fprintf(stderr, " %s\n", name_in(record)));
    }
    delete[] buffer;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the driver's name for it
extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
    cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
    for (const CUpti_ActivityKind kind :
         {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET,
          CUPTI_ACTIVITY_KIND_CONTEXT, CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, CUPTI_ACTIVITY_KIND_STREAM,
          CUPTI_ACTIVITY_KIND_CUDA_EVENT, CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_ACTIVITY_KIND_RUNTIME})
        cuptiActivityEnable(kind);
    static_cast<void>(std::atexit([] { cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED); }));
    return 1;
}
