// StarPU-MPI's graph joins ranks through control tasks: writer -> send -> message -> receive -> readers.
#pragma once

#include "trace/import/common/draft.hpp"

namespace taskscope::import::starpu {

// The tasks on either side of one message's node. The sender's comes first; newer versions also list the receiver's
// request before the node, and the sender's release after it.
struct MessageNode {
    std::vector<TaskRef> before;
    std::vector<TaskRef> after;
};

// Adds an edge from each task that wrote a message's data to each that used it. Returns how many messages lack an end.
std::uint64_t add_edges_between_ranks(std::span<const MessageNode> messages, Draft& draft);

}  // namespace taskscope::import::starpu
