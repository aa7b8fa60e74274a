// Ties a rank's requests to its strands: which one let each be posted, and which ones each held up.
#pragma once

#include "engine/analysis/message_waits.hpp"
#include "trace/cluster/rendezvous.hpp"

namespace taskscope {

class Footings {
public:
    Footings(const Process& process, const StrandGraph& graph);

    cluster::Footing of(const Request& request) const;

    // The request's task, unless the order of events shows that it belongs to another request.
    TaskId task_of(const Request& request) const;
    // What a strand in which a runtime's own thread released a message's task really followed; otherwise nothing.
    std::optional<StrandId> before_release(StrandId strand) const;

private:
    StrandId posted_after(const Request& request) const;
    StrandId first_from(ThreadId thread, Ns time_ns) const;

    const Process& process_;
    const StrandGraph& graph_;
    tsl::robin_map<std::uint64_t, StrandId, MixedHash> release_of_task_;
    tsl::robin_map<std::uint64_t, TaskId, MixedHash> task_of_release_;
};

}  // namespace taskscope
