// StarPU 1.3: copies between memory nodes. They are counted where StarPU counts them for its own bus statistics.
#include "adapters/common/interpose.hpp"
#include "adapters/starpu/objects.hpp"

namespace taskscope::adapters::starpu {
namespace {

struct Copy {
    starpu_data_handle_t handle;
    const char* request;  // null for a synchronous copy
    bool begun;

    std::uint64_t id() const {
        return reinterpret_cast<std::uintptr_t>(request != nullptr ? request : static_cast<const void*>(this));
    }
};

constexpr unsigned kSlotBits = 6;
thread_local Copy* t_copy;
AddressMap<const char*, kSlotBits> g_requests_in_flight;

int on_copy(int (*real)(starpu_data_handle_t, void*, void*, unsigned, const char*, unsigned, unsigned),
            starpu_data_handle_t handle, void* from, void* to, unsigned skip_read, const char* request,
            unsigned may_allocate, unsigned prefetch) {
    // Allocating the destination may evict other data, by a nested copy.
    Copy copy{handle, request, false};
    Copy* outer = std::exchange(t_copy, &copy);
    const int result = real(handle, from, to, skip_read, request, may_allocate, prefetch);
    t_copy = outer;
    if (copy.begun && result == -EAGAIN && request != nullptr) {
        g_requests_in_flight[request] = request;
    } else if (copy.begun) {
        taskscope_transfer_end(copy.id());
    }
    return result;
}

void on_bus_used(void (*real)(int, int, std::size_t), int from, int to, std::size_t bytes) {
    if (Copy* copy = t_copy) {
        copy->begun = true;
        taskscope_transfer_begin(copy->id(), number_of(copy->handle), static_cast<std::uint32_t>(from),
                                 static_cast<std::uint32_t>(to), bytes);
    }
    real(from, to, bytes);
}

// The channel is a field near the start of its request.
void end_transfer_on(const char* channel) {
    constexpr std::size_t kMaxChannelOffset = 192;
    for (std::size_t back = 0; back <= kMaxChannelOffset; back += std::size_t{1} << kSlotBits) {
        const char*& request = g_requests_in_flight[channel - back];
        if (request == nullptr || request > channel) continue;
        taskscope_transfer_end(reinterpret_cast<std::uintptr_t>(std::exchange(request, nullptr)));
        return;
    }
}

unsigned on_test_completion(unsigned (*real)(const char*), const char* channel) {
    const unsigned complete = real(channel);
    if (complete != 0) end_transfer_on(channel);
    return complete;
}

void on_wait_completion(void (*real)(const char*), const char* channel) {
    real(channel);
    end_transfer_on(channel);
}

}  // namespace

INTERPOSE(_starpu_driver_copy_data_1_to_1, on_copy)
INTERPOSE(_starpu_bus_update_profiling_info, on_bus_used)
INTERPOSE(_starpu_driver_test_request_completion, on_test_completion)
INTERPOSE(_starpu_driver_wait_request_completion, on_wait_completion)

}  // namespace taskscope::adapters::starpu
