#include "inproc/adapters/mpi/requests.hpp"

#include <algorithm>

#include "inproc/adapters/mpi/handle_table.hpp"

namespace taskscope::adapters::mpi {
namespace {

std::atomic<bool> g_lock;
HandleTable<Pending> g_requests;

// On the stack while there are few. Null if memory has run out.
template <typename T>
class Scratch {
public:
    explicit Scratch(int count)
        : items_(count <= kFew ? few_ : static_cast<T*>(std::malloc(static_cast<std::size_t>(count) * sizeof(T)))) {}
    ~Scratch() {
        if (items_ != few_) std::free(items_);
    }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;

    T* get() const { return items_; }

private:
    static constexpr int kFew = 4;

    T few_[kFew];
    T* items_;
};

// The requests of one call that waits or tests. They are looked up before it, because it frees their handles, which
// another thread may then get.
class Awaited {
public:
    // The program may have no use for the statuses, but we have: only they tell where a message came from.
    Awaited(Call& call, int count, const MPI_Request* handles, int status_count)
        : entries_(count), own_statuses_(status_count) {
        Word& statuses = call.arguments[call.arity - 1];
        if (handles == nullptr || entries_.get() == nullptr || own_statuses_.get() == nullptr) return;
        if (reinterpret_cast<MPI_Status*>(statuses) == MPI_STATUS_IGNORE) statuses = key_of(own_statuses_.get());
        statuses_ = reinterpret_cast<MPI_Status*>(statuses);
        count_ = count;
        const TableGuard guard(g_lock);
        for (int i = 0; i < count; ++i) {
            const Pending* known = g_requests.find(key_of(handles[i]));
            entries_.get()[i] = {key_of(handles[i]), known != nullptr ? *known : Pending{}};
        }
    }

    void complete(int index, int status_index, int error) const {
        if (index < 0 || index >= count_) return;
        const auto& [key, pending] = entries_.get()[index];
        const MPI_Status& status = statuses_[status_index];
        if (error == MPI_ERR_IN_STATUS) error = status.MPI_ERROR;
        if (pending.id == 0 || error == MPI_ERR_PENDING) return;
        retire(key, pending.id);
        if (!took_the_message(error)) return;
        int cancelled = 0;
        if (pending.cancelled) g_mpi.test_cancelled(&status, &cancelled);
        if (cancelled != 0 || pending.kind == Pending::Kind::Nothing) return;
        if (pending.kind != Pending::Kind::Receive) return taskscope_request_done(pending.id);
        const taskscope_envelope envelope = envelope_of(status, pending.envelope.communicator, pending.peers);
        taskscope_receive(pending.id, &envelope);
    }

    // A receive is the likelier to hold the call up.
    void note_peer() const {
        const Pending* chosen = nullptr;
        for (int i = count_; i-- > 0;) {
            const Pending& pending = entries_.get()[i].pending;
            if (pending.id != 0 &&
                (pending.kind == Pending::Kind::Receive || (pending.kind == Pending::Kind::Send && chosen == nullptr)))
                chosen = &pending;
        }
        if (chosen != nullptr)
            taskscope_blocked_on(chosen->envelope.peer, static_cast<std::int32_t>(chosen->envelope.tag));
    }

    taskscope_request first_id() const { return count_ > 0 ? entries_.get()->pending.id : 0; }

    bool any_active() const {
        return std::any_of(entries_.get(), entries_.get() + count_,
                           [](const Entry& entry) { return entry.pending.id != 0; });
    }

    void complete_all(int error) const {
        for (int i = 0; i < count_; ++i) complete(i, i, error);
    }

    void complete_some(int count, const int* indexes, int error) const {
        for (int i = 0; i < count; ++i) complete(indexes[i], i, error);
    }

private:
    struct Entry {
        Word key;
        Pending pending;
    };

    static void retire(Word key, taskscope_request id) {
        const TableGuard guard(g_lock);
        Pending* current = g_requests.find(key);
        if (current == nullptr || current->id != id) return;
        current->id = 0;
        current->cancelled = false;
        if (!current->persistent) g_requests.remove(key);
    }

    Scratch<Entry> entries_;
    Scratch<MPI_Status> own_statuses_;
    MPI_Status* statuses_ = nullptr;
    int count_ = 0;
};

bool has_results(int error) { return error == MPI_SUCCESS || error == MPI_ERR_IN_STATUS; }
int result_at(const Call& call, unsigned index) { return *argument<const int*>(call, index); }

Awaited one_request(Call& call) { return {call, 1, argument<const MPI_Request*>(call, 0), 1}; }

Awaited many_requests(Call& call, bool one_status) {
    const int count = argument<int>(call, 0);
    return {call, count, argument<const MPI_Request*>(call, 1), one_status ? 1 : count};
}

int start(Call& call, int count, const MPI_Request* handles) {
    const Timed timed(call);
    const int error = run(call);
    for (int i = 0; error == MPI_SUCCESS && i < count; ++i) {
        Pending started{};
        {
            const TableGuard guard(g_lock);
            Pending* known = g_requests.find(key_of(handles[i]));
            if (known != nullptr && known->persistent) {
                known->id = new_request_id();
                started = *known;
            }
        }
        static bool said;
        if (started.id == 0) warn_once(said, "persistent collectives and partitioned messages are not recorded");
        if (started.kind == Pending::Kind::Send) taskscope_send(started.id, &started.envelope);
        if (started.kind == Pending::Kind::Receive) taskscope_receive_post(started.id);
    }
    return error;
}

}  // namespace

taskscope_request new_request_id() {
    static std::atomic<taskscope_request> last;
    return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

taskscope_request track(MPI_Request handle, Pending pending) {
    pending.id = pending.persistent ? 0 : new_request_id();
    const TableGuard guard(g_lock);
    if (Pending* slot = g_requests.find_or_add(key_of(handle))) *slot = pending;
    return pending.id;
}

taskscope_envelope envelope_of(const MPI_Status& status, std::uint64_t communicator, const Peers& peers) {
    MPI_Count bytes = 0;
    g_mpi.get_elements(&status, MPI_BYTE, &bytes);
    return {communicator, status.MPI_TAG, bytes > 0 ? static_cast<std::uint64_t>(bytes) : 0,
            peers.in_job(status.MPI_SOURCE)};
}

int on_start(Call& call) { return start(call, 1, argument<const MPI_Request*>(call, 0)); }
int on_startall(Call& call) { return start(call, argument<int>(call, 0), argument<const MPI_Request*>(call, 1)); }

int on_cancel(Call& call) {
    if (const auto* handle = argument<const MPI_Request*>(call, 0)) {
        const TableGuard guard(g_lock);
        if (Pending* known = g_requests.find(key_of(*handle))) known->cancelled = true;
    }
    return run(call);
}

int on_request_free(Call& call) {
    if (const auto* handle = argument<const MPI_Request*>(call, 0)) {
        const TableGuard guard(g_lock);
        const Pending* known = g_requests.find(key_of(*handle));
        static bool said;
        if (known != nullptr && known->kind == Pending::Kind::Receive && known->id != 0 && !known->cancelled)
            warn_once(said, "a receive was freed while active, so later messages with its tag may be paired wrongly");
        g_requests.remove(key_of(*handle));
    }
    return run(call);
}

int on_wait(Call& call) {
    const Timed timed(call);
    const Awaited awaited = one_request(call);
    awaited.note_peer();
    const int error = run(call);
    awaited.complete(0, 0, error);
    return error;
}

int on_waitall(Call& call) {
    const Timed timed(call);
    const Awaited awaited = many_requests(call, false);
    awaited.note_peer();
    const int error = run(call);
    if (has_results(error)) awaited.complete_all(error);
    return error;
}

int on_waitany(Call& call) {
    const Timed timed(call);
    const Awaited awaited = many_requests(call, true);
    awaited.note_peer();
    const int error = run(call);
    if (error == MPI_SUCCESS) awaited.complete(result_at(call, 2), 0, error);
    return error;
}

int on_waitsome(Call& call) {
    const Timed timed(call);
    const Awaited awaited = many_requests(call, false);
    awaited.note_peer();
    const int error = run(call);
    if (has_results(error)) awaited.complete_some(result_at(call, 2), argument<const int*>(call, 3), error);
    return error;
}

int on_test(Call& call) {
    Poll poll(call);
    const Awaited awaited = one_request(call);
    const int error = run(call);
    if (error != MPI_SUCCESS || result_at(call, 1) == 0 || !awaited.any_active()) return error;
    poll.found();
    awaited.complete(0, 0, error);
    return error;
}

// The request stays active, and is completed by a later call that need not wait.
int on_request_get_status(Call& call) {
    Poll poll(call);
    MPI_Request handle = argument<MPI_Request>(call, 0);
    const Awaited awaited(call, 1, &handle, 1);
    const int error = run(call);
    if (error != MPI_SUCCESS || result_at(call, 1) == 0 || !awaited.any_active()) return error;
    poll.found();
    taskscope_request_done(awaited.first_id());
    return error;
}

int on_testall(Call& call) {
    Poll poll(call);
    const Awaited awaited = many_requests(call, false);
    const int error = run(call);
    if (!has_results(error) || (error == MPI_SUCCESS && result_at(call, 2) == 0) || !awaited.any_active()) return error;
    poll.found();
    awaited.complete_all(error);
    return error;
}

int on_testany(Call& call) {
    Poll poll(call);
    const Awaited awaited = many_requests(call, true);
    const int error = run(call);
    if (error != MPI_SUCCESS || result_at(call, 3) == 0 || result_at(call, 2) == MPI_UNDEFINED) return error;
    poll.found();
    awaited.complete(result_at(call, 2), 0, error);
    return error;
}

int on_testsome(Call& call) {
    Poll poll(call);
    const Awaited awaited = many_requests(call, false);
    const int error = run(call);
    if (!has_results(error) || result_at(call, 2) <= 0) return error;
    poll.found();
    awaited.complete_some(result_at(call, 2), argument<const int*>(call, 3), error);
    return error;
}

}  // namespace taskscope::adapters::mpi
