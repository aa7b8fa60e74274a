// Ties a rank's requests to its strands: which one let each be posted, and which ones each held up.
#pragma once

#include "engine/analysis/message_waits.hpp"
#include "engine/analysis/observed_path.hpp"
#include "trace/cluster/message_matcher.hpp"

namespace taskscope {

class Anchors {
public:
    Anchors(const Process& process, const StrandGraph& graph);

    cluster::Anchor of(const Request& request) const;

    // The request's task, unless the order of events shows that it belongs to another request.
    TaskId task_of(const Request& request) const;
    // For the observed path.
    Step step_of(const Phases& phases, StrandId strand) const;

private:
    // What a strand in which a runtime's own thread released a message's task really followed; otherwise nothing.
    std::optional<StrandId> before_release(StrandId strand) const;
    StrandId posted_after(const Request& request) const;
    StrandId first_from(ThreadId thread, Ns time_ns) const;

    const Process& process_;
    const StrandGraph& graph_;
    tsl::robin_map<std::uint64_t, StrandId, MixedHash> release_of_task_;
    tsl::robin_map<std::uint64_t, TaskId, MixedHash> task_of_release_;
};

}  // namespace taskscope
