#include "inproc/adapters/mpi/requests.hpp"

namespace taskscope::adapters::mpi {

int CollectiveShape::operator()(Call& call) const {
    const Timed timed(call);
    const int error = run(call);
    if (error != MPI_SUCCESS) return error;
    const Communicator on = enter_collective(argument<MPI_Comm>(call, communicator));
    const bool rooted = !on.inter && (pattern == TASKSCOPE_PATTERN_FROM_ROOT || pattern == TASKSCOPE_PATTERN_TO_ROOT);
    const bool binds = !on.inter && (count == kNoCount || count_at(call, count) > 0);
    const bool blocking = call.arity == communicator + 1;
    taskscope_collective(
        blocking ? 0 : track(*argument<MPI_Request*>(call, communicator + 1), {Pending::Kind::Collective}), on.id,
        on.collectives, on.members, binds ? pattern : TASKSCOPE_PATTERN_UNKNOWN,
        rooted ? on.peers.in_job(argument<int>(call, communicator - 1)) : -1);
    return error;
}

}  // namespace taskscope::adapters::mpi
