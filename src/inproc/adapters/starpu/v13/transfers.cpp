// StarPU 1.3: copies between memory nodes. They are counted where StarPU counts them for its own bus statistics.
#include "inproc/adapters/common/hooks.hpp"
#include "inproc/adapters/starpu/objects.hpp"

namespace taskscope::adapters::starpu {
namespace {

struct Copy;

constexpr unsigned kSlotBits = 6;
thread_local Copy* t_copy;
AddressMap<const char*, kSlotBits> g_requests_in_flight;

struct Copy {
    starpu_data_handle_t handle;
    const char* request;  // null for a synchronous copy
    Copy* outer;          // allocating the destination may evict other data, by a nested copy
    bool begun;

    std::uint64_t id() const {
        return reinterpret_cast<std::uintptr_t>(request != nullptr ? request : static_cast<const void*>(this));
    }

    void operator()(Word result) const {
        t_copy = outer;
        if (begun && as_int(result) == -EAGAIN && request != nullptr) {
            g_requests_in_flight[request] = request;
        } else if (begun) {
            taskscope_transfer_end(id());
        }
    }
};

void on_copy(Call& call, starpu_data_handle_t handle, void* /*from*/, void* /*to*/, unsigned /*skip_read*/,
             const char* request) {
    t_copy = &call.keep<Copy>(Copy{handle, request, t_copy, false});
}

void on_bus_used(Call& /*call*/, unsigned from, unsigned to, std::size_t bytes) {
    if (Copy* copy = t_copy) {
        copy->begun = true;
        taskscope_transfer_begin(copy->id(), number_of(copy->handle), from, to, bytes);
    }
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

void on_test_completion(Call& call, const char* channel) {
    call.then([=](Word complete) {
        if (as_int(complete) != 0) end_transfer_on(channel);
    });
}

void on_wait_completion(Call& call, const char* channel) {
    call.then([=] { end_transfer_on(channel); });
}

}  // namespace

WRAP(_starpu_driver_copy_data_1_to_1, on_copy)
WRAP(_starpu_bus_update_profiling_info, on_bus_used)
WRAP(_starpu_driver_test_request_completion, on_test_completion)
WRAP(_starpu_driver_wait_request_completion, on_wait_completion)

}  // namespace taskscope::adapters::starpu
