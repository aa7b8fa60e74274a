// Gives each communicator a number that all its members work out alone, and translates its ranks to the job's.
#pragma once

#include "inproc/adapters/mpi/library.hpp"

namespace taskscope::adapters::mpi {

// The job's ranks for those that a communicator's messages name. Equal lists are shared and never freed, so a request
// may outlive its communicator.
struct Peers {
    int count;
    int* ranks;  // null if they are the job's own

    std::int32_t in_job(int rank) const {
        if (rank < 0 || rank >= count) return -1;
        return ranks != nullptr ? ranks[rank] : rank;
    }
};

struct Communicator {
    std::uint64_t id;
    Peers peers;
    std::uint32_t members;  // of both groups
    bool inter;
    std::uint64_t collectives;  // so far

    taskscope_envelope envelope(int peer, std::int64_t tag, std::uint64_t bytes) const {
        return {id, tag, bytes, peers.in_job(peer)};
    }
};

Communicator communicator_of(MPI_Comm handle);
// Asks MPI nothing, so the arguments need not be valid. Negative if it is not known.
std::int32_t known_rank_in_job(MPI_Comm handle, int rank);
// As `communicator_of`, and counts one more collective on it.
Communicator enter_collective(MPI_Comm handle);

}  // namespace taskscope::adapters::mpi
