#include "adapters/mpi/starpu_mpi.hpp"

#include <dlfcn.h>
#include <utility>

#include "adapters/mpi/handle_table.hpp"
#include "adapters/mpi/requests.hpp"

namespace taskscope::adapters::mpi {
namespace {

// StarPU's tags are its own, and must not be matched with the program's on the same communicator.
constexpr std::uint64_t kOwnChannel = 0x5374617250550000;
constexpr int kReceiveRequest = 1;

// The start of StarPU's struct _starpu_mpi_envelope.
struct Announcement {
    int mode;
    std::int64_t bytes;
};

struct DataRequest {
    taskscope_request id;  // 0 for StarPU's own early receives, whose data a request of the program takes over
    bool receives;
    Word data;
    MPI_Comm communicator;
    int peer;
    std::int64_t tag;
    bool released;
};

struct Barrier {
    std::uint64_t entered_ns;
    Communicator on;
};

std::atomic<bool> g_understood;
std::atomic<bool> g_lock;
HandleTable<DataRequest> g_requests;  // by the address of StarPU's request, until that is used again
HandleTable<Communicator> g_communicators;
Barrier g_barrier;  // StarPU allows one at a time, and its own locks order the writer before the reader
thread_local bool t_progress;
thread_local bool t_releasing;
thread_local const DataRequest* t_sending;

Word forward(Call& call) { return call.invoke(call.real, call.arguments); }

bool is_starpu_1_3(void* function) {
    Dl_info info{};
    void* library = dladdr(function, &info) != 0 ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    void* get_version = library != nullptr ? dlsym(library, "starpu_get_version") : nullptr;
    int version[3] = {};
    if (get_version != nullptr)
        reinterpret_cast<void (*)(int*, int*, int*)>(get_version)(&version[0], &version[1], &version[2]);
    return version[0] == 1 && version[1] == 3;
}

DataRequest request_at(Word address) {
    const TableGuard guard(g_lock, true);
    const DataRequest* known = g_requests.find(address);
    return known != nullptr ? *known : DataRequest{};
}

// A barrier is released too, and may lie where a finished request did.
DataRequest release_request_at(Word address) {
    const TableGuard guard(g_lock, true);
    DataRequest* known = g_requests.find(address);
    return known != nullptr && !std::exchange(known->released, true) ? *known : DataRequest{};
}

// Only the progress thread may ask MPI anything, but a worker may complete a receive. By then the progress thread has
// posted a receive on that communicator.
void note_communicator(MPI_Comm handle) {
    const Communicator communicator = communicator_of(handle);
    const TableGuard guard(g_lock, true);
    if (Communicator* slot = g_communicators.find_or_add(key_of(handle))) *slot = communicator;
}

taskscope_envelope envelope_of(const DataRequest& request, std::uint64_t bytes) {
    const TableGuard guard(g_lock, true);
    const Communicator* known = g_communicators.find(key_of(request.communicator));
    taskscope_envelope envelope =
        (known != nullptr ? *known : Communicator{}).envelope(request.peer, request.tag, bytes);
    envelope.communicator ^= kOwnChannel;
    return envelope;
}

}  // namespace

bool on_progress_thread() { return t_progress; }

int on_progress_call(Call& call) {
    const std::uint64_t begin_ns = call.function == Function::Barrier ? monotonic_ns() : 0;
    const int error = run(call);
    if (error != MPI_SUCCESS) return error;
    if (call.function == Function::Barrier) g_barrier = {begin_ns, enter_collective(argument<MPI_Comm>(call, 0))};
    if (call.function == Function::Irecv || call.function == Function::Isend)
        note_communicator(argument<MPI_Comm>(call, 5));
    if (call.function == Function::Isend && t_sending != nullptr) {
        const auto bytes = static_cast<std::uint64_t>(argument<const Announcement*>(call, 0)->bytes);
        const taskscope_envelope envelope = envelope_of(*t_sending, bytes);
        taskscope_send(t_sending->id, &envelope);
        t_sending = nullptr;
    }
    return error;
}

// All that the progress thread does is the runtime's own work.
Word on_starpu_initialize(Call& call) {
    if (is_starpu_1_3(call.real)) {
        g_understood = t_progress = true;
        taskscope_runtime_enter();
    }
    return forward(call);
}

Word on_starpu_request(Call& call) {
    const Word address = forward(call);
    if (!g_understood || address == 0) return address;
    const bool internal = argument<int>(call, 12) != 0;
    const DataRequest request{internal ? 0 : new_request_id(),
                              argument<int>(call, 9) == kReceiveRequest,
                              call.arguments[0],
                              argument<MPI_Comm>(call, 3),
                              argument<int>(call, 1),
                              argument<std::int64_t>(call, 2)};
    if (request.id != 0 && request.receives) taskscope_receive_post(request.id);
    const TableGuard guard(g_lock, true);
    if (DataRequest* slot = g_requests.find_or_add(address)) *slot = request;
    return address;
}

// Its first MPI_Isend is the envelope, which says how large the data is.
Word on_starpu_send(Call& call) {
    const DataRequest request = request_at(call.arguments[0]);
    t_sending = request.id != 0 ? &request : nullptr;
    const Word result = forward(call);
    t_sending = nullptr;
    return result;
}

// A task is released by a strand, so the progress thread steps out of the runtime for that moment.
Word on_starpu_release(Call& call) {
    const DataRequest request = release_request_at(call.arguments[0]);
    const bool steps_out = t_progress && !t_releasing;
    if (steps_out) {
        t_releasing = true;
        taskscope_runtime_leave();
    }
    if (request.id != 0) {
        const taskscope_envelope envelope = envelope_of(request, 0);
        request.receives ? taskscope_receive(request.id, &envelope) : taskscope_request_done(request.id);
    }
    const Word result = forward(call);
    if (request.id != 0) taskscope_request_released(request.id, request.data);
    if (steps_out) {
        taskscope_runtime_enter();
        t_releasing = false;
    }
    return result;
}

Word on_starpu_wait(Call& call) {
    const auto* handle = argument<const Word*>(call, 0);
    if (!g_understood || handle == nullptr) return forward(call);
    const taskscope_request id = request_at(*handle).id;
    const Timed timed(call);
    const Word result = forward(call);
    if (id != 0) taskscope_request_done(id);
    return result;
}

// It waits for all tasks and requests, and then has the progress thread enter MPI_Barrier.
Word on_starpu_barrier(Call& call) {
    if (!g_understood) return forward(call);
    g_barrier = {};
    taskscope_wait_begin(TASKSCOPE_WAIT_ALL);
    const Word result = forward(call);
    if (const auto [entered_ns, on] = g_barrier; entered_ns != 0) {
        taskscope_blocked_begin(name_of(call), TASKSCOPE_CALL_COMMUNICATES, monotonic_ns() - entered_ns);
        taskscope_collective(0, on.id, on.collectives, on.members,
                             on.inter ? TASKSCOPE_PATTERN_UNKNOWN : TASKSCOPE_PATTERN_ALL_TO_ALL, -1);
        taskscope_blocked_end(0);
    }
    taskscope_wait_end();
    return result;
}

}  // namespace taskscope::adapters::mpi
