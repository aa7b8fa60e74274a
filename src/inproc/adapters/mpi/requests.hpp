// What is remembered of a non-blocking request until it completes.
#pragma once

#include "inproc/adapters/mpi/communicators.hpp"

namespace taskscope::adapters::mpi {

struct Pending {
    enum class Kind : std::uint8_t { Nothing, Send, Receive, Collective };

    Kind kind;
    bool persistent;
    bool cancelled;               // it was asked to be
    taskscope_request id;         // 0 while a persistent one is inactive
    taskscope_envelope envelope;  // of a receive: what it asked for
    Peers peers;
};

taskscope_request new_request_id();

// Returns its id, or 0 for a persistent one, which gets an id each time that it is started.
taskscope_request track(MPI_Request handle, Pending pending);

// The envelope of a message that has arrived.
taskscope_envelope envelope_of(const MPI_Status& status, std::uint64_t communicator, const Peers& peers);

}  // namespace taskscope::adapters::mpi
