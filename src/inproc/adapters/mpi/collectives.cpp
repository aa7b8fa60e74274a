#include "inproc/adapters/mpi/requests.hpp"

#include <utility>

namespace taskscope::adapters::mpi {
namespace {

std::int64_t count_in_array(const Call& call, unsigned index, int place) {
    return call.large_counts ? argument<const MPI_Count*>(call, index)[place]
                             : argument<const int*>(call, index)[place];
}

// Those that a rank receives from, by their ranks in the communicator. Further ones are left out.
struct Sources {
    int count = 0;
    std::int32_t ranks[TASKSCOPE_MAX_SOURCES];

    void add(int rank) {
        if (rank >= 0 && count < TASKSCOPE_MAX_SOURCES) ranks[count++] = rank;
    }
};

// In the order of the call's arrays.
void list_neighbours(MPI_Comm handle, int own_rank, Sources& neighbours) {
    int topology = MPI_UNDEFINED;
    int count = 0;
    g_mpi.topo_test(handle, &topology);
    if (topology == MPI_CART) {
        g_mpi.cartdim_get(handle, &count);
        for (int axis = 0; axis < count && neighbours.count < TASKSCOPE_MAX_SOURCES; ++axis, neighbours.count += 2)
            g_mpi.cart_shift(handle, axis, 1, &neighbours.ranks[neighbours.count],
                             &neighbours.ranks[neighbours.count + 1]);
    } else if (topology == MPI_GRAPH) {
        g_mpi.graph_neighbors_count(handle, own_rank, &count);
        if (count <= TASKSCOPE_MAX_SOURCES)
            g_mpi.graph_neighbors(handle, own_rank, neighbours.count = count, neighbours.ranks);
    } else if (topology == MPI_DIST_GRAPH) {
        int destinations = 0;
        int weighted = 0;
        int unused[TASKSCOPE_MAX_SOURCES];
        g_mpi.dist_graph_neighbors_count(handle, &count, &destinations, &weighted);
        // Some libraries refuse to give only a part.
        if (count <= TASKSCOPE_MAX_SOURCES && destinations <= TASKSCOPE_MAX_SOURCES)
            g_mpi.dist_graph_neighbors(handle, neighbours.count = count, neighbours.ranks, unused, destinations, unused,
                                       unused);
    }
}

// Not inlined, so that only these calls take room on the stack for a list.
__attribute__((noinline)) void record_with_sources(const CollectiveShape& shape, const Call& call,
                                                   const Communicator& on, taskscope_request request, int own_rank) {
    const auto receives = [&](int place) {
        return (shape.has_counts ? count_in_array(call, shape.count, place) : count_at(call, shape.count)) > 0;
    };
    Sources sources;
    bool from_all = shape.senders == CollectiveShape::Senders::All;
    if (from_all) {
        for (int rank = 0; rank < on.peers.count; ++rank) {
            if (rank != own_rank && receives(rank)) sources.add(rank);
            from_all = from_all && (rank == own_rank || receives(rank));
        }
    } else {
        list_neighbours(argument<MPI_Comm>(call, shape.communicator), own_rank, sources);
        for (int place = 0, count = std::exchange(sources.count, 0); place < count; ++place) {
            if (receives(place)) sources.add(sources.ranks[place]);
        }
    }
    taskscope_collective(request, on.id, on.collectives, on.members,
                         from_all ? TASKSCOPE_PATTERN_ALL_TO_ALL : TASKSCOPE_PATTERN_LISTED, -1);
    for (int i = 0; i < sources.count; ++i) sources.ranks[i] = on.peers.in_job(sources.ranks[i]);
    if (!from_all) taskscope_collective_sources(sources.ranks, static_cast<std::uint32_t>(sources.count));
}

}  // namespace

int CollectiveShape::operator()(Call& call) const {
    const Timed timed(call);
    const int error = run(call);
    if (error != MPI_SUCCESS) return error;
    MPI_Comm handle = argument<MPI_Comm>(call, communicator);
    const Communicator on = enter_collective(handle);
    const bool blocking = call.arity == communicator + 1;
    const taskscope_request request =
        blocking ? 0 : track(*argument<MPI_Request*>(call, communicator + 1), {Pending::Kind::Collective});
    const bool rooted = !on.inter && (pattern == TASKSCOPE_PATTERN_FROM_ROOT || pattern == TASKSCOPE_PATTERN_TO_ROOT);
    const int root = rooted ? argument<int>(call, communicator - 1) : -1;
    int own_rank = 0;
    g_mpi.comm_rank(handle, &own_rank);
    // Only the root of a gather has its counts.
    bool binds = !on.inter && (pattern != TASKSCOPE_PATTERN_TO_ROOT || !has_counts || root == own_rank);
    if (binds && senders != Senders::AsThePattern) {
        record_with_sources(*this, call, on, request, own_rank);
        return error;
    }
    binds = binds &&
            (count == kNoCount || (has_counts ? count_in_array(call, count, own_rank) : count_at(call, count)) > 0);
    taskscope_collective(request, on.id, on.collectives, on.members, binds ? pattern : TASKSCOPE_PATTERN_UNKNOWN,
                         binds && pattern == TASKSCOPE_PATTERN_PREFIX ? own_rank : on.peers.in_job(root));
    return error;
}

}  // namespace taskscope::adapters::mpi
