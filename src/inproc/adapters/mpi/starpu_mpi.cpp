#include "inproc/adapters/mpi/starpu_mpi.hpp"

#include <utility>

#include "inproc/adapters/mpi/handle_table.hpp"
#include "inproc/adapters/mpi/requests.hpp"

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

std::atomic<bool> g_lock;
bool g_barrier_waits_for_tasks;       // as in 1.3
HandleTable<DataRequest> g_requests;  // by the address of StarPU's request, until that is used again
HandleTable<Communicator> g_communicators;
Barrier g_barrier;  // StarPU allows one at a time, and its own locks order the writer before the reader
thread_local bool t_progress;
thread_local bool t_releasing;
thread_local const DataRequest* t_sending;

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

// All that the progress thread does is the runtime's own work.
void on_initialize(binding::Call& /*call*/) {
    t_progress = true;
    taskscope_runtime_enter();
}

void on_request(binding::Call& call, Word data, int peer, std::int64_t tag, MPI_Comm communicator) {
    const bool internal = call.argument<int>(12) != 0;
    const DataRequest request{
        internal ? 0 : new_request_id(), call.argument<int>(9) == kReceiveRequest, data, communicator, peer, tag};
    call.then([=](Word address) {
        if (address == 0) return;
        if (request.id != 0 && request.receives) taskscope_receive_post(request.id);
        const TableGuard guard(g_lock, true);
        if (DataRequest* slot = g_requests.find_or_add(address)) *slot = request;
    });
}

struct Sending {
    DataRequest request;

    void operator()() const { t_sending = nullptr; }
};

// Its first MPI_Isend is the envelope, which says how large the data is.
void on_send_size(binding::Call& call, Word address) {
    const DataRequest& request = call.keep<Sending>(Sending{request_at(address)}).request;
    t_sending = request.id != 0 ? &request : nullptr;
}

// A task is released by a strand, so the progress thread steps out of the runtime for that moment.
void on_release(binding::Call& call, Word address) {
    const DataRequest request = release_request_at(address);
    const bool steps_out = t_progress && !t_releasing;
    if (steps_out) {
        t_releasing = true;
        taskscope_runtime_leave();
    }
    if (request.id != 0) {
        const taskscope_envelope envelope = envelope_of(request, 0);
        request.receives ? taskscope_receive(request.id, &envelope) : taskscope_request_done(request.id);
    }
    call.then([=] {
        if (request.id != 0) taskscope_request_released(request.id, request.data);
        if (!steps_out) return;
        taskscope_runtime_enter();
        t_releasing = false;
    });
}

void on_wait_for_request(binding::Call& call, const Word* handle) {
    if (handle == nullptr) return;
    begin_timed_call(taskscope_intern("starpu_mpi_wait"));
    call.then([id = request_at(*handle).id] {
        if (id != 0) taskscope_request_done(id);
        end_timed_call();
    });
}

// It has the progress thread enter MPI_Barrier; in 1.3, only after all tasks and requests.
void on_barrier(binding::Call& call) {
    g_barrier = {};
    g_barrier_waits_for_tasks ? taskscope_wait_begin(TASKSCOPE_WAIT_ALL) : taskscope_runtime_enter();
    call.then([] {
        if (const auto [entered_ns, on] = g_barrier; entered_ns != 0) {
            taskscope_blocked_begin(taskscope_intern("starpu_mpi_barrier"), TASKSCOPE_CALL_COMMUNICATES,
                                    monotonic_ns() - entered_ns);
            taskscope_collective(0, on.id, on.collectives, on.members,
                                 on.inter ? TASKSCOPE_PATTERN_UNKNOWN : TASKSCOPE_PATTERN_ALL_TO_ALL, -1);
            taskscope_blocked_end(0);
        }
        g_barrier_waits_for_tasks ? taskscope_wait_end() : taskscope_runtime_leave();
    });
}

}  // namespace

WRAP(_starpu_mpi_do_initialize, on_initialize)
WRAP(_starpu_mpi_request_fill, on_request)
WRAP(_starpu_mpi_isend_size_func, on_send_size)
WRAP(_starpu_mpi_release_req_data, on_release)
WRAP(_starpu_mpi_wait, on_wait_for_request)
WRAP(_starpu_mpi_barrier, on_barrier)
WRAP(_starpu_mpi_wait_for_all, adapters::on_wait<TASKSCOPE_WAIT_ALL>)

bool is_known_starpu(const ElfObject& object) {
    int version[3] = {};
    if (void* get_version = binding::find_in_dependencies(object, "starpu_get_version"))
        reinterpret_cast<void (*)(int*, int*, int*)>(get_version)(&version[0], &version[1], &version[2]);
    g_barrier_waits_for_tasks = version[1] == 3;
    return version[0] == 1 && (version[1] == 3 || version[1] == 4);
}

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

}  // namespace taskscope::adapters::mpi
