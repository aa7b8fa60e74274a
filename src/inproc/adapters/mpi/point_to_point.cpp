#include "inproc/adapters/mpi/requests.hpp"

namespace taskscope::adapters::mpi {
namespace {

// Where a call has the arguments of its send. The count and the datatype are always its second and third.
struct SendShape {
    unsigned destination;
    unsigned tag;
    unsigned communicator;
};

constexpr SendShape kPlainSend{3, 4, 5};

// Nothing for a send to MPI_PROC_NULL.
Pending send_of(const Call& call, const SendShape& shape) {
    const int destination = argument<int>(call, shape.destination);
    if (destination == MPI_PROC_NULL) return {};
    MPI_Count size = 0;
    if (count_at(call, 1) > 0) g_mpi.type_size(argument<MPI_Datatype>(call, 2), &size);
    return {.kind = Pending::Kind::Send,
            .envelope = communicator_of(argument<MPI_Comm>(call, shape.communicator))
                            .envelope(destination, argument<int>(call, shape.tag),
                                      static_cast<std::uint64_t>(size * count_at(call, 1)))};
}

Pending receive_of(const Call& call) {
    if (argument<int>(call, 3) == MPI_PROC_NULL) return {};
    const Communicator on = communicator_of(argument<MPI_Comm>(call, 5));
    return {.kind = Pending::Kind::Receive,
            .envelope = on.envelope(argument<int>(call, 3), argument<int>(call, 4), 0),
            .peers = on.peers};
}

void record_blocking_send(const Call& call, const SendShape& shape) {
    const Pending send = send_of(call, shape);
    if (send.kind == Pending::Kind::Send) taskscope_send(0, &send.envelope);
}

// The status of a call that has it last. If the program has no use for it, it is ours.
class Arrival {
public:
    Arrival(Call& call, unsigned communicator) : communicator_(argument<MPI_Comm>(call, communicator)) {
        Word& status = call.arguments[call.arity - 1];
        if (reinterpret_cast<MPI_Status*>(status) == MPI_STATUS_IGNORE) status = key_of(&own_);
        status_ = reinterpret_cast<const MPI_Status*>(status);
    }

    void record(bool received) const {
        if (status_->MPI_SOURCE == MPI_PROC_NULL) return;
        const Communicator on = communicator_of(communicator_);
        const taskscope_envelope envelope = envelope_of(*status_, on.id, on.peers);
        received ? taskscope_receive(0, &envelope) : taskscope_probe(&envelope);
    }

private:
    MPI_Comm communicator_;
    MPI_Status own_{};
    const MPI_Status* status_;
};

// Wherever a call has its communicator, the peer and the tag come just before it.
void note_peer(const Call& call, unsigned communicator) {
    taskscope_blocked_on(
        known_rank_in_job(argument<MPI_Comm>(call, communicator), argument<int>(call, communicator - 2)),
        argument<int>(call, communicator - 1));
}

int await_message(Call& call, unsigned communicator, bool receives, const SendShape* also_sends = nullptr) {
    const Timed timed(call);
    note_peer(call, communicator);
    const Arrival arrival(call, communicator);
    const int error = run(call);
    if (!took_the_message(error)) return error;
    if (also_sends != nullptr) record_blocking_send(call, *also_sends);
    arrival.record(receives);
    return error;
}

int poll_for_message(Call& call, bool receives) {
    Poll poll(call);
    const Arrival arrival(call, 2);
    const int error = run(call);
    if (error != MPI_SUCCESS || *argument<const int*>(call, 3) == 0) return error;
    poll.found();
    arrival.record(receives);
    return error;
}

int make_persistent(Call& call, bool sends) {
    const int error = run(call);
    if (error != MPI_SUCCESS) return error;
    Pending pending = sends ? send_of(call, kPlainSend) : receive_of(call);
    pending.persistent = true;
    track(*argument<MPI_Request*>(call, 6), pending);
    return error;
}

}  // namespace

int on_send(Call& call) {
    const Timed timed(call);
    note_peer(call, kPlainSend.communicator);
    const int error = run(call);
    if (error == MPI_SUCCESS) record_blocking_send(call, kPlainSend);
    return error;
}

// Sends that complete at once may all get one handle. Only the last is then seen to complete, and none had to wait.
int on_isend(Call& call) {
    const Timed timed(call);
    const int error = run(call);
    if (error != MPI_SUCCESS) return error;
    const Pending send = send_of(call, kPlainSend);
    const taskscope_request id = track(*argument<MPI_Request*>(call, 6), send);
    if (send.kind == Pending::Kind::Send) taskscope_send(id, &send.envelope);
    return error;
}

int on_irecv(Call& call) {
    const Timed timed(call);
    const int error = run(call);
    if (error != MPI_SUCCESS) return error;
    const Pending receive = receive_of(call);
    const taskscope_request id = track(*argument<MPI_Request*>(call, 6), receive);
    if (receive.kind == Pending::Kind::Receive) taskscope_receive_post(id);
    return error;
}

int on_send_init(Call& call) { return make_persistent(call, true); }
int on_recv_init(Call& call) { return make_persistent(call, false); }
int on_recv(Call& call) { return await_message(call, 5, true); }

int on_sendrecv(Call& call) {
    constexpr SendShape kSend{3, 4, 10};
    return await_message(call, kSend.communicator, true, &kSend);
}

int on_sendrecv_replace(Call& call) {
    constexpr SendShape kSend{3, 4, 7};
    return await_message(call, kSend.communicator, true, &kSend);
}

int on_probe(Call& call) { return await_message(call, 2, false); }
int on_iprobe(Call& call) { return poll_for_message(call, false); }

// A matched probe takes the message out of the queue, so it is the receive as far as order goes.
int on_mprobe(Call& call) { return await_message(call, 2, true); }
int on_improbe(Call& call) { return poll_for_message(call, true); }

}  // namespace taskscope::adapters::mpi
